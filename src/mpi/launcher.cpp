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
  // Variables that only this launcher sets.
  std::string_view variables;
  // It always sets this one, but other launchers may too.
  std::string_view size_variable;
  // The programs that start ranks.
  std::string_view programs;
};

// Open MPI 5 comes first because it also sets the variable of 4.
constexpr Signs launchers[] = {
    {Family::open_mpi_5, "OMPI_LIBDIR_LOC PRTE_LAUNCHED", "OMPI_COMM_WORLD_SIZE",
     "prterun prted prte"},
    {Family::open_mpi_4, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "orterun orted"},
    {Family::mpich, "HYDI_CONTROL_FD I_MPI_HYDRA_UUID", "PMI_SIZE",
     "hydra_pmi_proxy mpiexec.hydra"},
};

bool is_any_set(std::string_view variables) {
  return std::ranges::any_of(words(variables),
                             [](auto name) { return !loader::environment(name).empty(); });
}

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
  if (!is_any_set("OMPI_COMM_WORLD_SIZE PMI_SIZE PMI_PORT HYDI_CONTROL_FD")) return std::nullopt;

  // Scripts may stand between. If launchers are nested, the nearest one counts.
  for (const std::string& program : loader::ancestor_programs()) {
    for (const Signs& signs : launchers) {
      if (std::ranges::count(words(signs.programs), loader::file_name(program)) == 0) continue;
      const std::string_view prefix = loader::parent_of(loader::parent_of(program));
      return Launcher{signs.family, signs.size_variable, std::string(prefix)};
    }
  }
  for (const Signs& signs : launchers) {
    if (is_any_set(signs.variables)) return Launcher{signs.family, signs.size_variable, {}};
  }
  return std::nullopt;
}

std::string check_world_size(int size) {
  const auto launcher = find_launcher();
  for (const auto variable :
       words(launcher ? launcher->size_variable : "PMI_SIZE SLURM_STEP_NUM_TASKS")) {
    const auto started = parse_number(loader::environment(variable));
    if (!started) continue;
    if (size > 1 || *started <= 1) break;
    return concat("the launcher started ", *started, " ranks (", variable,
                  "), and this MPI sees only one. Select the launcher's MPI in LATEBIND_MPI, or "
                  "start the program with this MPI's own mpirun.");
  }
  return {};
}

}  // namespace latebind::detail::mpi
