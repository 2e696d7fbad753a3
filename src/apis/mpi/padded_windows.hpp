// For an MPICH that misplaces a rank's part of an allocated window unless every part's size is a
// multiple of 16.
#pragma once

#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

// Rounds the sizes up, while MPI_WIN_SIZE gives the size that was asked for.
void pad_allocated_windows(Table& table);

}  // namespace latebind::detail::mpi
