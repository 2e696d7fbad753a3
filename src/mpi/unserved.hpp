// MPI when there is no provider.
#pragma once

#include "mpi/api.hpp"

namespace latebind::detail::mpi {

// MPI_Init fails, the calls that are legal before it work, and the rest are fatal.
std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&);

// Its info functions, in a build that has the built-in MPI.
void serve_early_info(Table& table);

}  // namespace latebind::detail::mpi
