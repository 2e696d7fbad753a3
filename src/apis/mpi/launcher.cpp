#include "apis/mpi/launcher.hpp"

#include <algorithm>
#include <span>

#include "loader/paths.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

struct Mpirun {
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
constexpr Mpirun mpiruns[] = {
    {Family::open_mpi_5, "OMPI_LIBDIR_LOC PRTE_LAUNCHED", "OMPI_COMM_WORLD_SIZE",
     "prterun prted prte"},
    {Family::open_mpi_4, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "orterun orted"},
    {Family::mpich, "HYDI_CONTROL_FD I_MPI_HYDRA_UUID MPI_LOCALNRANKS", "PMI_SIZE",
     "hydra_pmi_proxy mpiexec.hydra mpiexec.gforker"},
};

// A batch script has none, since it is not a step that srun started.
constexpr std::string_view step_size = "SLURM_STEP_NUM_TASKS";

struct RankVariables {
  std::string_view rank;
  std::string_view size{};
  // Counts the ranks on this machine only.
  std::string_view local_size{};
  // The user sets the size before the launch, so it says nothing without the rank.
  bool is_size_a_request = false;
};

// Any of these may run inside any other, so a job of one rank may only be the outer one.
constexpr RankVariables nesting_launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    // MVAPICH
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_SIZE"},
    {"MPIRUN_RANK", "MPIRUN_NPROCS"},
    // PMI over a descriptor, PMI over a port, and PMIx
    {"PMI_RANK", "PMI_SIZE", "PMI_LOCAL_SIZE"},
    {"PMI_ID", "", "MPI_LOCALNRANKS"},
    {"PMIX_RANK"},
};

// A machine's own launchers. The ranks of a launcher that runs inside one inherit its variables.
constexpr RankVariables outermost_launchers[] = {
    // Cray's PALS and aprun
    {"PALS_RANKID", "", "PALS_LOCAL_SIZE"},
    {"ALPS_APP_PE"},
    // IBM's jsrun and POE
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    {"MP_CHILD", "MP_PROCS", "", true},
    {"SLURM_PROCID", step_size},
};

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
    for (const Mpirun& mpirun : mpiruns) {
      if (!is_among(loader::file_name(program), mpirun.programs)) continue;
      return Launcher{.name = concat(name_of(mpirun.family), " (", program, ")"),
                      .family = mpirun.family,
                      .prefix = std::string(loader::parent_of(loader::parent_of(program))),
                      .size_variable = mpirun.size_variable};
    }
  }
  for (const Mpirun& mpirun : mpiruns) {
    if (!is_any_set(mpirun.variables)) continue;
    // With no ancestor to go by, srun may be the nearer of the two.
    return Launcher{.name = name_of(mpirun.family),
                    .family = mpirun.family,
                    .size_variable = is_in_parallel_step() ? "" : mpirun.size_variable};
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

std::string describe_size(std::string_view variable, int size) {
  return concat("started ", size, size == 1 ? " rank (" : " ranks (", variable, ")");
}

std::string evidence_in(std::span<const RankVariables> launchers) {
  for (const RankVariables& variables : launchers) {
    const auto rank = number_in(variables.rank);
    if (!rank && variables.is_size_a_request) continue;
    for (const auto variable : {variables.size, variables.local_size}) {
      if (const int size = number_in(variable).value_or(0); size > 1) {
        return describe_size(variable, size);
      }
    }
    if (rank > 0) return concat("made this process rank ", *rank, " (", variables.rank, ")");
  }
  return {};
}

// What shows that this process is one of several; empty if nothing does.
std::string evidence_of_peers(bool has_mpirun_ancestor) {
  std::string evidence = evidence_in(nesting_launchers);
  const auto started_one = [](const RankVariables& each) { return number_in(each.size) == 1; };
  if (!evidence.empty() || has_mpirun_ancestor ||
      std::ranges::any_of(nesting_launchers, started_one)) {
    return evidence;
  }
  return evidence_in(outermost_launchers);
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

ExpectedWorld::ExpectedWorld() : launcher_(find_launcher()) {
  const int size = launcher_ ? number_in(launcher_->size_variable).value_or(0) : 0;
  const bool has_ancestor = launcher_ && !launcher_->prefix.empty();
  // With no ancestor to go by, a size of 1 may be that of an outer launcher.
  if (size <= 0 || (size == 1 && !has_ancestor)) evidence_ = evidence_of_peers(has_ancestor);
  if (size <= 0 || !evidence_.empty()) return;
  size_ = size;
  evidence_ = describe_size(launcher_->size_variable, size);
}

loader::Problem ExpectedWorld::find_mismatch(int size) const {
  if (evidence_.empty() || (size_ ? size == *size_ : size > 1)) return std::nullopt;
  const bool is_srun = launcher_ && !launcher_->family;
  return loader::Rejection{
      loader::Result::launcher_mismatch,
      concat("the launcher", launcher_ ? concat(", of ", launcher_->name, ", ") : " ", evidence_,
             ", and this MPI sees ", size == 1 ? "only one rank" : concat(size)),
      concat(is_srun ? "give srun an --mpi option that this MPI supports"
                     : "select the launcher's MPI in LATEBIND_MPI",
             ", or start the program with this MPI's own mpirun")};
}

}  // namespace latebind::detail::mpi
