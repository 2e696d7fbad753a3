#include "engines/nccl/mpi_calls.hpp"

#include <unistd.h>
#include <atomic>

namespace latebind::detail::nccl::builtin {
namespace {

// A forked child has a copy of MPI's state, and shares its parent's connections.
bool is_forked_child() {
  static constinit std::atomic<pid_t> owner = 0;
  pid_t known = 0;
  const pid_t self = getpid();
  return !owner.compare_exchange_strong(known, self) && known != self;
}

bool is_thread_allowed() {
  int level = 0;
  int is_main = 0;
  call_mpi(mpi().MPI_Query_thread, &level);
  if (level >= MPI_THREAD_SERIALIZED) return true;
  call_mpi(mpi().MPI_Is_thread_main, &is_main);
  return is_main != 0;
}

}  // namespace

constinit ForkSafeMutex mpi_mutex;

bool is_mpi_running() {
  int has_started = 0;
  int has_ended = 0;
  return has_mpi() && mpi().MPI_Initialized(&has_started) == MPI_SUCCESS &&
         mpi().MPI_Finalized(&has_ended) == MPI_SUCCESS && has_started != 0 && has_ended == 0;
}

bool may_call_mpi() { return is_mpi_running() && !is_forked_child() && is_thread_allowed(); }

void require_mpi() {
  if (may_call_mpi()) return;
  require(is_mpi_running(), ncclInvalidUsage,
          "this NCCL runs over MPI, so the program must call MPI_Init first, and MPI_Finalize "
          "last. ",
          describe_mpi());
  throw Error{ncclInvalidUsage,
              is_forked_child() ? "this NCCL runs over MPI, which a forked child cannot use"
                                : "this NCCL runs over MPI, so a thread other than the main one "
                                  "needs MPI_THREAD_SERIALIZED"};
}

int world_rank() {
  require_mpi();
  int rank = 0;
  call_mpi(mpi().MPI_Comm_rank, MPI_COMM_WORLD, &rank);
  return rank;
}

// A probe takes no message. One that finds a message skips the progress, so this looks where none
// is likely to be. MPICH also skips it on MPI_COMM_SELF.
void make_mpi_progress(int own_rank) {
  constexpr int rare_tag = 32749;
  int is_found = 0;
  call_mpi(mpi().MPI_Iprobe, own_rank, rare_tag, MPI_COMM_WORLD, &is_found, MPI_STATUS_IGNORE);
}

}  // namespace latebind::detail::nccl::builtin
