// What an MPI was built to communicate over.
#pragma once

#include "loader/api_spec.hpp"

namespace latebind::detail::mpi {

// Adds the details verbs, ucx, libfabric and cuda, each "yes", "no" or "cannot tell", and perhaps a
// warning. `banner` is from MPI_Get_library_version.
void describe_transports(const loader::SharedObject& object, const loader::ElfInfo& elf,
                         std::string_view banner, loader::Accepted& accepted);

}  // namespace latebind::detail::mpi
