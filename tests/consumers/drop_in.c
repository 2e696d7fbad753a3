/* Knows nothing of latebind. Prints a result from each API. */
#include <cblas.h>
#include <mpi.h>
#include <nccl.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C"
#endif
    double
    ddot_(const int*, const double*, const int*, const double*, const int*);

int main(void) {
  const double x[] = {3, 4};
  const int one = 1;
  int version = 0;
  int is_initialized = -1;
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  const ncclResult_t result = ncclGetVersion(&version);
  MPI_Initialized(&is_initialized);
  printf("nccl %d, cblas %g, fortran %g, mpi %d\n", (int)result, cblas_ddot(2, x, 1, x, 1),
         ddot_(&one, x, &one, x, &one), is_initialized);
  return config.size != sizeof(config);
}
