/* Wraps MPI_Send, as a profiler does. -DPROFILER and -DPROGRAM choose its halves. */
#include <mpi-ext.h>
#include <mpi.h>
#include <stdio.h>

#ifdef PROFILER
int MPI_Send(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  printf("profiled a send to %d\n", to);
  return PMPI_Send(buffer, count, type, to, tag, comm);
}
#endif

#ifdef PROGRAM
int main(int argc, char** argv) {
  const int had_cuda = MPIX_Query_cuda_support();
  int rank = 0;
  int size = 0;
  int value = 42;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD);
  if (rank == size - 1) {
    value = 0;
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("rank %d got %d; cuda %d %d\n", rank, value, had_cuda, MPIX_Query_cuda_support());
  }
  return MPI_Finalize();
}
#endif
