// Calls of the MPI that the program has initialised.
#pragma once

#include <map>
#include <mutex>

#include "engines/nccl/program_mpi.hpp"
#include "engines/nccl/transport.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::nccl::builtin {

bool is_mpi_running();
// Whether it runs, and allows this thread of this process to call it.
bool may_call_mpi();
// Fails, with what to do, unless that is so.
void require_mpi();
int world_rank();
// Lets the program's pending messages move, as any blocking call of MPI's would.
void make_mpi_progress(int own_rank);

// Ranks that are threads are serialised, so MPI_THREAD_SERIALIZED is enough.
extern ForkSafeMutex mpi_mutex;

template <class... Parameters>
void call_mpi(int (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  const std::scoped_lock lock(mpi_mutex);
  const int code = function(arguments...);
  require(code == MPI_SUCCESS, ncclSystemError, "a call to MPI failed with code ", code);
}

// So that a tag can name the sender among them.
inline constexpr int max_ranks_in_a_process = 31;

// None is used twice in a process, so what one communicator never received reaches no other.
int reserve_mailbox();

struct Endpoint {
  // Of the rank's process, in the private communicator.
  int mpi_rank;
  // Its number among the ranks of that process.
  int local_index;
  // Chooses the tags that it receives.
  int mailbox;
};

// The copy of latebind that takes part, by rank in MPI_COMM_WORLD.
using Processes = std::map<int, uint64_t>;

// An MPI communicator that the program never sees. Making one blocks until all call this.
MPI_Comm private_comm_among(const Processes& processes);

std::unique_ptr<Transport> connect_through(MPI_Comm comm, std::vector<Endpoint> endpoints,
                                           int rank);

}  // namespace latebind::detail::nccl::builtin
