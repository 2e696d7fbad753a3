// What an MPI was built to communicate over. One that cannot use the machine's InfiniBand device
// runs slowly over TCP, and says nothing.
#pragma once

#include "loader/catalog.hpp"

namespace latebind::detail::mpi {

// Adds the details verbs, ucx, libfabric and cuda, each "yes", "no" or "cannot tell", and perhaps a
// warning. Of the library's functions it calls only MPI_Get_library_version.
void describe_transports(const loader::SharedObject& object, const loader::Contents& contents,
                         loader::Accepted& accepted);

}  // namespace latebind::detail::mpi
