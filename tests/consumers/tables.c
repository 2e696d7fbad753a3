/* Uses the explicit API alone. -DBEFORE and -DAFTER name headers to include around it. */
#ifdef BEFORE
#  include BEFORE
#endif

#include <latebind/blas_table.h>
#include <latebind/cublas_table.h>
#include <latebind/lapack_table.h>
#include <latebind/mpi_table.h>
#include <latebind/nccl_table.h>
#ifdef __cplusplus
#  include <latebind/latebind.hpp>
#endif

#ifdef AFTER
#  include AFTER
#endif

#include <stdio.h>

int main(void) {
  const double x[] = {3, 4};
  int version = 0;
  int error_class = 0;
  const ncclResult_t result = latebind_get_nccl_table()->ncclGetVersion(&version);
  latebind_get_mpi_table()->MPI_Error_class(LATEBIND_MPI_ERR_ROOT, &error_class);
  printf("nccl %d, cblas %g, mpi %d\n", (int)result,
         latebind_get_blas_table()->cblas_ddot(2, x, 1, x, 1), error_class);
  return !latebind_available(latebind_blas());
}
