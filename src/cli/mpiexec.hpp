#pragma once

#include <span>

namespace latebind::detail::cli {

// Replaces this process with the chosen MPI's own launcher or, for the built-in MPI, with the one
// rank. Returns an exit status if it cannot.
int run_mpiexec(std::span<char*> arguments);

}  // namespace latebind::detail::cli
