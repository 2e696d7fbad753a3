#include "nccl/builtin/identity.hpp"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <charconv>
#include <cstring>
#include <numeric>

#include "loader/process.hpp"
#include "nccl/builtin/error.hpp"
#include "nccl/builtin/mpi_calls.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// Copies of latebind meet only if this is equal, so change it with the layout of anything shared.
constexpr uint64_t current_magic = 0x0164'6e69'6265'746c;

uint64_t mix(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x9e37'79b9'7f4a'7c15;
  return hash ^ (hash >> 29);
}

// Ranks meet at an abstract socket, which reaches as far as one kernel's network namespace.
uint64_t this_machine() {
  const std::string boot = loader::read_text("/proc/sys/kernel/random/boot_id");
  struct stat network {};
  stat("/proc/self/ns/net", &network);
  return std::accumulate(boot.begin(), boot.end(), uint64_t{network.st_ino}, mix);
}

bool does_job_span_machines() {
  const auto number = [](const char* name) { return parse_number(loader::environment(name)); };
  const auto exceeds = [&](const char* all, const char* here) {
    return number(here) && number(all) > number(here);
  };
  return exceeds("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE") ||
         exceeds("PMI_SIZE", "MPI_LOCALNRANKS") || number("SLURM_STEP_NUM_NODES") > 1;
}

bool wants_mpi() {
  const std::string setting = loader::setting("LATEBIND_NCCL_TRANSPORT");
  if (setting == "mpi" || setting == "shm") return setting == "mpi";
  require(setting.empty() || setting == "auto", ncclInvalidUsage, "LATEBIND_NCCL_TRANSPORT is \"",
          printable(setting), "\". Use auto, shm or mpi.");
  return does_job_span_machines() && is_mpi_running();
}

}  // namespace

Identity Identity::create(bool may_use_mpi) {
  Identity identity{current_magic, {}, no_process, this_machine(), {}};
  checked(getrandom(&identity.token, sizeof(identity.token), 0), "getrandom");
  gethostname(identity.machine_name.data(), identity.machine_name.size() - 1);
  if (wants_mpi() && may_use_mpi) identity.host_process = world_rank();
  return identity;
}

Identity Identity::read(const ncclUniqueId& id) {
  Identity identity{};
  std::memcpy(&identity, &id, sizeof(identity));
  require(
      identity.magic == current_magic, ncclInvalidArgument,
      "the ncclUniqueId is not from this NCCL's ncclGetUniqueId. Every rank must use latebind's "
      "built-in or stub NCCL, of one release.");
  identity.machine_name.back() = '\0';
  require(identity.uses_mpi() || identity.machine == this_machine(), ncclInvalidUsage,
          "the ncclUniqueId was made on another machine or network namespace (",
          printable(identity.machine_name.data()),
          "). Across machines this NCCL runs over MPI: start the ranks with mpirun, call MPI_Init "
          "before ncclGetUniqueId, and set LATEBIND_NCCL_TRANSPORT=mpi.");
  return identity;
}

ncclUniqueId Identity::write() const {
  static_assert(sizeof(Identity) <= sizeof(ncclUniqueId));
  ncclUniqueId id{};
  std::memcpy(&id, this, sizeof(*this));
  return id;
}

Identity Identity::derive(uint64_t number) const {
  Identity child = *this;
  child.token = mix(mix(token, number), token);
  return child;
}

Clock::duration read_time_limit() {
  const std::string setting(trim(loader::environment("LATEBIND_NCCL_TIMEOUT")));
  double seconds = 600;
  const char* end = setting.data() + setting.size();
  const auto [stop, error] = std::from_chars(setting.data(), end, seconds);
  require(setting.empty() || (stop == end && error == std::errc() && seconds > 0), ncclInvalidUsage,
          "LATEBIND_NCCL_TIMEOUT is \"", printable(setting),
          "\". Give a number of seconds above 0.");
  return std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(std::min(seconds, 1e9)));
}

}  // namespace latebind::detail::nccl::builtin
