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

// So that a tag can name the sender among them.
inline constexpr int max_ranks_in_a_process = 31;

// None is used twice in a process, so what one communicator never received reaches no other.
inline constinit std::atomic<int> next_mailbox = 0;

struct Seat {
  // Of the rank's process, in MPI_COMM_WORLD and on the wire.
  int world_rank, address;
  // Its number among the ranks of that process.
  int place;
  // Chooses the tags that it receives.
  int mailbox;
};

// The wire is an MPI communicator that the program never sees.
std::unique_ptr<Transport> connect_through(MPI_Comm wire, std::vector<Seat> seats, int rank);

}  // namespace latebind::detail::nccl::builtin
