/* One MPI_Waitall, inside `measured`, on argv[1] requests that are already complete. */
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) int measured(int count, MPI_Request* requests, MPI_Status* statuses) {
  return MPI_Waitall(count, requests, statuses) != MPI_SUCCESS;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 2;
  MPI_Request* requests = calloc(count, sizeof(MPI_Request));
  MPI_Status* statuses = calloc(count, sizeof(MPI_Status));
  MPI_Init(NULL, NULL);
  for (int i = 0; i + 1 < count; i += 2) {
    MPI_Irecv(NULL, 0, MPI_INT, 0, 7, MPI_COMM_SELF, &requests[i]);
    MPI_Isend(NULL, 0, MPI_INT, 0, 7, MPI_COMM_SELF, &requests[i + 1]);
  }
  const int has_failed = measured(count, requests, statuses) || statuses[count - 2].MPI_TAG != 7;
  MPI_Finalize();
  free(requests);
  free(statuses);
  return has_failed;
}
