#include "mpi/launcher.hpp"

#include <algorithm>
#include <vector>

#include "loader/paths.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

struct Signs {
  Family family;
  // Each rank has one of these variables.
  std::string_view variables;
  // The programs that start ranks.
  std::string_view programs;
};

// Open MPI 5 comes first because it also sets the variable of 4.
constexpr Signs launchers[] = {
    {Family::open_mpi_5, "OMPI_LIBDIR_LOC PRTE_LAUNCHED", "prterun prted prte"},
    {Family::open_mpi_4, "OMPI_COMM_WORLD_SIZE", "orterun orted"},
    {Family::mpich, "HYDI_CONTROL_FD I_MPI_HYDRA_UUID", "hydra_pmi_proxy mpiexec.hydra"},
};

}  // namespace

const char* name_of(Family family) {
  switch (family) {
    case Family::mpich:
      return "the MPICH family";
    case Family::open_mpi_4:
      return "Open MPI 4 or earlier";
    case Family::open_mpi_5:
      return "Open MPI 5";
  }
  return "";
}

std::optional<Launcher> find_launcher() {
  std::vector<const Signs*> suspects;
  for (const Signs& signs : launchers) {
    const auto is_set = [](auto variable) { return !loader::environment(variable).empty(); };
    if (std::ranges::any_of(words(signs.variables), is_set)) suspects.push_back(&signs);
  }
  if (suspects.empty()) return std::nullopt;

  // Scripts may stand between. If launchers are nested, the nearest one counts.
  for (const std::string& program : loader::ancestor_programs()) {
    for (const Signs* signs : suspects) {
      const auto names = words(signs->programs);
      if (std::ranges::find(names, loader::file_name(program)) == names.end()) continue;
      return Launcher{signs->family, std::string(loader::parent_of(loader::parent_of(program)))};
    }
  }
  return Launcher{suspects.front()->family, {}};
}

}  // namespace latebind::detail::mpi
