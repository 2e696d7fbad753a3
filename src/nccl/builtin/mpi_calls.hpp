// The MPI that latebind binds, which the program has initialised.
#pragma once

#include <atomic>
#include <mutex>

#include "latebind/compat/mpi/mpi.h"
#include "nccl/builtin/transport.hpp"

namespace latebind::detail::nccl::builtin {

bool is_mpi_running();
// Fails, with what to do, unless this thread may call MPI.
int world_rank();

// Ranks that are threads take turns, so MPI_THREAD_SERIALIZED is enough.
extern std::recursive_mutex mpi_mutex;

template <class... Parameters>
void call_mpi(int (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  const std::scoped_lock lock(mpi_mutex);
  const int code = function(arguments...);
  require(code == MPI_SUCCESS, ncclSystemError, "a call to MPI failed with code ", code);
}

// An MPI communicator that the program never sees. The parts that are split from an NCCL one share
// it, because MPI makes a new one only by blocking, and one thread may drive several parts.
struct Wire {
  // So that a tag can name the sender among them.
  static constexpr int max_ranks_in_a_process = 31;

  Wire() = default;
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  MPI_Comm comm = MPI_COMM_NULL;
};

// None is used twice in a process: MPICH hands what a freed communicator never received to the
// next.
inline constinit std::atomic<int> next_mailbox = 0;

struct Seat {
  // Of the rank's process, in MPI_COMM_WORLD and on the wire.
  int world_rank, address;
  // Its number among the ranks of that process.
  int place;
  // Chooses the tags that it receives.
  int mailbox;
};

std::unique_ptr<Transport> connect_through(std::shared_ptr<Wire> wire, std::vector<Seat> seats,
                                           int rank);

}  // namespace latebind::detail::nccl::builtin
