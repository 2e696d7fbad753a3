#pragma once

#include "engines/mpi/table.hpp"
#include "latebind/generated/mpi_api.inc"

namespace latebind::detail::mpi {

// Keeps the compiler from making a table into data, which every program would relocate at its
// start.
template <class Pointer>
[[gnu::always_inline]] inline Pointer opaque(Pointer pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

}  // namespace latebind::detail::mpi
