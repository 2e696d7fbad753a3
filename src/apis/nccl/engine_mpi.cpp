// The built-in NCCL's way to MPI.
#include "dispatch/api.hpp"
#include "engines/nccl/program_mpi.hpp"

namespace latebind::detail::nccl::builtin {

// Weak, so that a static program has MPI only if it uses MPI itself. Being hidden, it cannot bind
// to another copy's.
[[gnu::weak]] extern dispatch::Api mpi_api LATEBIND_IN_ASSEMBLY(mpi_api);

bool has_mpi() { return &mpi_api != nullptr && mpi_api.report().usable != 0; }

std::string_view describe_mpi() {
  if (&mpi_api != nullptr) return mpi_api.report().summary;
  return "This copy of latebind was linked without MPI: link it with -Wl,-u,latebind_mpi.";
}

const latebind_mpi_table& mpi() { return *static_cast<const latebind_mpi_table*>(mpi_api.table()); }

const char* path_of_mpi() { return mpi_api.report().path; }

}  // namespace latebind::detail::nccl::builtin
