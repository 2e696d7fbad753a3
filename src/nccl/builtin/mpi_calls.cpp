#include "nccl/builtin/mpi_calls.hpp"

#include "latebind/latebind.h"

namespace latebind::detail::nccl::builtin {

constinit std::recursive_mutex mpi_mutex;

bool is_mpi_running() {
  int has_started = 0;
  int has_ended = 0;
  return latebind_available(latebind_mpi()) != 0 && MPI_Initialized(&has_started) == MPI_SUCCESS &&
         MPI_Finalized(&has_ended) == MPI_SUCCESS && has_started != 0 && has_ended == 0;
}

int world_rank() {
  require(is_mpi_running(), ncclInvalidUsage,
          "this NCCL is to run over MPI, so the program must call MPI_Init first. ",
          latebind_get_report(latebind_mpi())->summary);
  int level = 0;
  int is_main = 0;
  int rank = 0;
  call_mpi(MPI_Query_thread, &level);
  call_mpi(MPI_Is_thread_main, &is_main);
  require(is_main != 0 || level >= MPI_THREAD_SERIALIZED, ncclInvalidUsage,
          "this NCCL runs over MPI, so a thread other than the main one needs "
          "MPI_THREAD_SERIALIZED");
  call_mpi(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
  return rank;
}

}  // namespace latebind::detail::nccl::builtin
