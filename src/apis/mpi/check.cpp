// The computation of `latebind doctor mpi --check`.
#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

using dispatch::CheckResult;

CheckResult check_provider() {
  const latebind_mpi_table& mpi = mpi_table();
  if (mpi.MPI_Init(nullptr, nullptr) != LATEBIND_MPI_SUCCESS) return {false, "MPI_Init failed"};
  const int addend = 7;
  int sum = 0;
  int size = -1;
  mpi.MPI_Comm_size(LATEBIND_MPI_COMM_WORLD, &size);
  mpi.MPI_Allreduce(&addend, &sum, 1, LATEBIND_MPI_INT, LATEBIND_MPI_SUM, LATEBIND_MPI_COMM_WORLD);
  mpi.MPI_Finalize();
  return CheckResult::of(sum == addend * size,
                         concat("an allreduce on ", size, size == 1 ? " rank" : " ranks"));
}

}  // namespace latebind::detail::mpi
