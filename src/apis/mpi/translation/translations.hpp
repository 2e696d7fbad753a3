// Every function for one ABI. It takes a while to compile, so each ABI has a file of its own.
#pragma once

#include "apis/mpi/lengths.hpp"
#include "apis/mpi/translation/by_hand.hpp"

namespace latebind::detail::mpi {

template <class Abi>
struct Translations {
#include "latebind/generated/mpi_translations.inc"
};

}  // namespace latebind::detail::mpi
