// The built-in NCCL's way to MPI.
#include "dispatch/api.hpp"
#include "engines/nccl/program_mpi.hpp"

namespace latebind::detail::nccl::builtin {

// Weak, so that a static program has MPI only if it uses MPI itself. Being hidden, it cannot bind
// to another copy's.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] dispatch::Api latebind_mpi_api;

bool has_mpi() { return &latebind_mpi_api != nullptr && latebind_mpi_api.report().usable != 0; }

std::string_view describe_mpi() {
  if (&latebind_mpi_api != nullptr) return latebind_mpi_api.report().summary;
  return "This copy of latebind was linked without MPI: link it with -Wl,-u,latebind_mpi.";
}

const latebind_mpi_table& mpi() {
  return *static_cast<const latebind_mpi_table*>(latebind_mpi_api.table());
}

const char* path_of_mpi() { return latebind_mpi_api.report().path; }

}  // namespace latebind::detail::nccl::builtin
