/* Knows nothing of latebind, and computes with each API; with an argument, with NCCL alone. */
#include <cblas.h>
#include <mpi.h>
#include <nccl.h>
#include <stdio.h>

int main(int argc, char** argv) {
  double x[] = {3, 4};
  double sums[2] = {0};
  int version = 0;
  ncclComm_t comm;
  if (ncclCommInitAll(&comm, 1, NULL) != ncclSuccess) return 1;
  ncclAllReduce(x, sums, 2, ncclDouble, ncclSum, comm, NULL);
  ncclCommDestroy(comm);
  ncclGetVersion(&version);
  printf("header %d, library %d, nccl %g\n", NCCL_VERSION_CODE, version, sums[1]);
  if (argc > 1) return 0;

  MPI_Init(&argc, &argv);
  MPI_Allreduce(x + 1, sums, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("mpi %g, blas %g\n", sums[0], cblas_ddot(2, x, 1, x, 1));
  return MPI_Finalize();
}
