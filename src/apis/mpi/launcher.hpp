// The mpirun or srun that started this process. With a library that cannot talk to it, each rank
// would silently run as a world of its own.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "loader/report.hpp"

namespace latebind::detail::mpi {

// The libraries that one mpirun can start. A library with the standard ABI belongs to its maker's
// family, and to `standard_abi` only if the maker is unknown.
enum class Family { mpich, open_mpi_4, open_mpi_5, standard_abi };

const char* name_of(Family family);

struct Launcher {
  // "Open MPI 5 (/opt/mpi/bin/prterun)", "Slurm (srun with PMIx)"
  std::string name;
  // Empty for srun, which starts any library that speaks a protocol that it offers.
  std::optional<Family> family{};
  bool offers_pmix = false;
  bool offers_pmi2 = false;
  // Its install prefix; empty if no ancestor process shows it.
  std::string prefix{};
  // Holds the size of MPI_COMM_WORLD. Empty if an outer launcher may have set it.
  std::string_view size_variable{};
};

std::optional<Launcher> find_launcher();

// What the environment says of MPI_COMM_WORLD. This also covers the launchers that
// find_launcher does not know. Make it before MPI starts, which may rewrite those variables.
class ExpectedWorld {
 public:
  ExpectedWorld();

  // What is wrong if MPI_COMM_WORLD has `size` ranks.
  [[nodiscard]] loader::Problem find_mismatch(int size) const;

 private:
  std::optional<Launcher> launcher_;
  // "started 4 ranks (PMI_SIZE)"; empty if any size will do.
  std::string evidence_;
  // Empty if it is only known that there are several ranks.
  std::optional<int> size_;
};

}  // namespace latebind::detail::mpi
