/* An ordinary NCCL program, for the vendor's headers and libraries. */
#include <cuda_runtime.h>
#include <nccl.h>
#include <stdio.h>

enum { ranks = 3 };

int main(void) {
  ncclComm_t comms[ranks];
  cudaStream_t streams[ranks];
  float* buffers[ranks];
  if (ncclCommInitAll(comms, ranks, NULL) != ncclSuccess) return 1;
  for (int rank = 0; rank < ranks; ++rank) {
    const float values[] = {(float)rank, 10};
    cudaSetDevice(rank);
    cudaStreamCreate(&streams[rank]);
    cudaMalloc((void**)&buffers[rank], sizeof(values));
    cudaMemcpy(buffers[rank], values, sizeof(values), cudaMemcpyHostToDevice);
  }
  ncclGroupStart();
  for (int rank = 0; rank < ranks; ++rank) {
    ncclAllReduce(buffers[rank], buffers[rank], 2, ncclFloat, ncclSum, comms[rank], streams[rank]);
  }
  const ncclResult_t result = ncclGroupEnd();
  if (result != ncclSuccess) return puts(ncclGetErrorString(result)), 2;
  for (int rank = 0; rank < ranks; ++rank) {
    float sums[2];
    struct cudaPointerAttributes where;
    cudaStreamSynchronize(streams[rank]);
    cudaMemcpy(sums, buffers[rank], sizeof(sums), cudaMemcpyDeviceToHost);
    cudaPointerGetAttributes(&where, buffers[rank] + 1);
    printf("device %d: %g %g\n", where.type == cudaMemoryTypeDevice ? where.device : -1, sums[0],
           sums[1]);
    ncclCommDestroy(comms[rank]);
  }
  return cudaGetLastError();
}
