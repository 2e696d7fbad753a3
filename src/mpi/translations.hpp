#pragma once

#include "mpi/api.hpp"

namespace latebind::detail::mpi {

// Every function, translated from the standard ABI to Mpich or OpenMpi.
template <class Abi>
Table translated_table();

}  // namespace latebind::detail::mpi
