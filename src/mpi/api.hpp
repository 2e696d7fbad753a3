#pragma once

#include "latebind/compat/mpi/mpi.h"
#include "latebind/generated/mpi_api.inc"

namespace latebind::detail::mpi {

// Keeps the compiler from making a table into data, which every program would relocate at its
// start.
template <class Pointer>
[[gnu::always_inline]] inline Pointer opaque(Pointer pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

consteval size_t index_of(std::string_view name) {
  size_t index = 0;
  while (name != function_names[index]) ++index;
  return index;
}

}  // namespace latebind::detail::mpi
