#include "apis/mpi/translation/translations.hpp"

namespace latebind::detail::mpi {

Table translated_to_mpich() { return Translations<Mpich>::table(); }

}  // namespace latebind::detail::mpi
