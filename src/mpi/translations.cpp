#include "mpi/translations.hpp"

#include "mpi/arguments.hpp"
#include "mpi/by_hand.hpp"

namespace latebind::detail::mpi {
namespace {

template <class Abi>
struct Translations : ByHand<Abi> {
#include "latebind/generated/mpi_translations.inc"
};

}  // namespace

template <class Abi>
Table translated_table() {
  return Translations<Abi>::table();
}

template Table translated_table<Mpich>();
template Table translated_table<OpenMpi>();

}  // namespace latebind::detail::mpi
