// The lengths of arrays that follow from a communicator. An array that the standard lets this rank
// leave undefined has none. So has one of a bad communicator, which the call itself then reports.
#pragma once

#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

int local_size(MPI_Comm comm);
int peers(MPI_Comm comm);
int peers_of_root(int root, MPI_Comm comm);
int sent_to(const void* send, MPI_Comm comm);
int at_root(int root, MPI_Comm comm, int length);

// In the communicator's topology.
int sources(MPI_Comm comm);
int destinations(MPI_Comm comm);

}  // namespace latebind::detail::mpi
