#pragma once

#include <string_view>

#include "latebind/compat/mpi/mpi.h"
#include "latebind/generated/mpi_table.inc"

namespace latebind::detail::mpi {

consteval size_t index_of(std::string_view name) {
  size_t index = 0;
  while (name != function_names[index]) ++index;
  return index;
}

}  // namespace latebind::detail::mpi
