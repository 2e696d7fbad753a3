#pragma once

#include "latebind/compat/mpi/mpi.h"
#include "latebind/generated/mpi_api.inc"

namespace latebind::detail::mpi {

consteval size_t index_of(std::string_view name) {
  const size_t index = dispatch::find_function(function_names, name);
  if (index == std::size(function_names)) throw "not in functions.txt";
  return index;
}

}  // namespace latebind::detail::mpi
