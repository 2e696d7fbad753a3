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
  std::string_view size_variable;
  // Its install prefix; empty if no ancestor process gave it away.
  std::string prefix;
};

std::optional<Launcher> find_launcher();

// The net under launchers that find_launcher does not know: what is wrong if MPI_COMM_WORLD has
// `size` ranks. Empty if nothing is.
std::string check_world_size(int size);

}  // namespace latebind::detail::mpi
