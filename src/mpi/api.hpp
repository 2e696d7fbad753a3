#pragma once

#include "dispatch/api.hpp"
#include "latebind/compat/mpi/mpi.h"
#include "latebind/mpi_table.h"

namespace latebind::detail::mpi {

using Table = latebind_mpi_table;

inline constexpr dispatch::FunctionName function_names[] = {
#include "latebind/generated/mpi_function_names.inc"
};

consteval size_t index_of(std::string_view name) {
  const size_t index = dispatch::find_function(function_names, name);
  if (index == std::size(function_names)) throw "not in functions.txt";
  return index;
}

[[gnu::visibility("hidden")]] extern Table slots;
[[gnu::visibility("hidden")]] extern dispatch::Api api;
extern const loader::Examiner examiner;

}  // namespace latebind::detail::mpi
