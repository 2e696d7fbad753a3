// What the engine needs of the program's MPI, which apis/nccl/engine_mpi.cpp supplies.
#pragma once

#include <string_view>

#include "latebind/compat/mpi/mpi.h"
#include "latebind/mpi_table.h"

namespace latebind::detail::nccl::builtin {

bool has_mpi();
// Which one it is, or why there is none.
std::string_view describe_mpi();

// ---- For a program that has one ----

const latebind_mpi_table& mpi();
const char* path_of_mpi();

}  // namespace latebind::detail::nccl::builtin
