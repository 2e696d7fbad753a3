// The mpirun that started this process. With a library from another MPI, each rank would silently
// run as a world of its own.
#pragma once

#include <optional>
#include <string>

namespace latebind::detail::mpi {

enum class Family { mpich, open_mpi_4, open_mpi_5 };

const char* name_of(Family family);

struct Launcher {
  Family family;
  // Its install prefix; empty if no ancestor process gave it away.
  std::string prefix;
};

std::optional<Launcher> find_launcher();

}  // namespace latebind::detail::mpi
