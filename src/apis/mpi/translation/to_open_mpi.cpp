#include "apis/mpi/translation/translations.hpp"

namespace latebind::detail::mpi {

Table translated_to_open_mpi() { return Translations<OpenMpi>::table(); }

}  // namespace latebind::detail::mpi
