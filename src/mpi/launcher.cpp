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
  // Other launchers may set it too. It counts all the programs of an MPMD job, and in a spawned
  // job that job's ranks.
  std::string_view size_variable;
  // The programs that start ranks.
  std::string_view programs;
};

// Open MPI 5 comes first because it also sets the variable of 4.
constexpr Signs mpiruns[] = {
    {Family::open_mpi_5, "OMPI_LIBDIR_LOC PRTE_LAUNCHED", "OMPI_COMM_WORLD_SIZE",
     "prterun prted prte"},
    {Family::open_mpi_4, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "orterun orted"},
    {Family::mpich, "HYDI_CONTROL_FD I_MPI_HYDRA_UUID MPI_LOCALNRANKS", "PMI_SIZE",
     "hydra_pmi_proxy mpiexec.hydra"},
};

// A batch script has none, since it is not a step that srun started.
constexpr std::string_view step_size = "SLURM_STEP_NUM_TASKS";

bool is_any_set(std::string_view variables) {
  return std::ranges::any_of(words(variables),
                             [](auto name) { return !loader::environment(name).empty(); });
}

std::optional<int> number_in(std::string_view variable) {
  return parse_number(loader::environment(variable));
}

bool is_in_parallel_step() { return number_in(step_size).value_or(0) > 1; }

std::optional<Launcher> find_mpirun() {
  if (!is_any_set("OMPI_COMM_WORLD_SIZE PRTE_LAUNCHED PMI_SIZE PMI_PORT HYDI_CONTROL_FD")) {
    return std::nullopt;
  }
  // Scripts may stand between. If launchers are nested, the nearest one counts.
  for (const std::string& program : loader::ancestor_programs()) {
    for (const Signs& signs : mpiruns) {
      if (!is_among(loader::file_name(program), signs.programs)) continue;
      return Launcher{.name = concat(name_of(signs.family), " (", program, ")"),
                      .family = signs.family,
                      .prefix = std::string(loader::parent_of(loader::parent_of(program))),
                      .size_variable = signs.size_variable};
    }
  }
  for (const Signs& signs : mpiruns) {
    if (!is_any_set(signs.variables)) continue;
    // With no ancestor to go by, srun may be the nearer of the two.
    return Launcher{.name = name_of(signs.family),
                    .family = signs.family,
                    .size_variable = is_in_parallel_step() ? "" : signs.size_variable};
  }
  return std::nullopt;
}

std::optional<Launcher> find_srun() {
  if (!is_in_parallel_step()) return std::nullopt;
  const bool pmix = is_any_set("PMIX_RANK");
  // Another size means that the step runs a launcher of its own, such as Flux.
  const bool has_other_size =
      is_any_set("PMI_SIZE") && number_in("PMI_SIZE") != number_in(step_size);
  if (has_other_size && !pmix) return std::nullopt;
  const bool pmi2 = is_any_set("PMI_FD") && !has_other_size;
  if (!pmix && !pmi2) return Launcher{.name = "Slurm (srun with neither PMIx nor PMI-2)"};
  return Launcher{.name = pmix ? "Slurm (srun with PMIx)" : "Slurm (srun with PMI-2)",
                  .offers_pmix = pmix,
                  .offers_pmi2 = pmi2,
                  .size_variable = step_size};
}

loader::Rejection describe_mismatch(const std::optional<Launcher>& launcher,
                                    std::string_view variable, int started, int size) {
  const bool is_srun = launcher && !launcher->family;
  return {loader::Result::launcher_mismatch,
          concat("the launcher", launcher ? concat(", of ", launcher->name, ",") : "", " started ",
                 started, started == 1 ? " rank (" : " ranks (", variable, "), and this MPI sees ",
                 size == 1 ? "only one" : concat(size)),
          concat(is_srun ? "give srun an --mpi option that this MPI supports"
                         : "select the launcher's MPI in LATEBIND_MPI",
                 ", or start the program with this MPI's own mpirun")};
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
    case Family::standard_abi:
      return "an unknown MPI with the standard ABI";
  }
  return "";
}

// Inside an allocation, mpirun starts its daemons with srun, so its ranks have Slurm's variables.
std::optional<Launcher> find_launcher() {
  if (auto mpirun = find_mpirun()) return mpirun;
  return find_srun();
}

loader::Objection check_world_size(int size) {
  const auto launcher = find_launcher();
  if (const auto started = launcher ? number_in(launcher->size_variable) : std::nullopt) {
    if (*started == size || *started < 1) return {};
    return describe_mismatch(launcher, launcher->size_variable, *started, size);
  }
  // These need not be the world's size, but they do tell that this rank should have company.
  for (const auto variable :
       words("OMPI_COMM_WORLD_SIZE PMI_SIZE MPI_LOCALNRANKS SLURM_STEP_NUM_TASKS")) {
    const auto started = number_in(variable);
    if (!started) continue;
    if (size > 1 || *started <= 1) break;
    return describe_mismatch(launcher, variable, *started, size);
  }
  return {};
}

}  // namespace latebind::detail::mpi
