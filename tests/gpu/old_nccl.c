/* Shows only NCCL 2.14's functions of the library that REAL_NCCL names, so that latebind emulates
 * the later ones. The real 2.14 is too large to carry, and has no code for later GPUs. */
#include <nccl.h>

#include "driver.h"

static void* real(const char* name) {
  void* library = dlopen(getenv("REAL_NCCL"), RTLD_NOW);
  void* function = library != NULL ? dlsym(library, name) : NULL;
  REQUIRE(function != NULL, "%s", dlerror());
  return function;
}

#define FORWARD(name, parameters, ...) \
  ncclResult_t name parameters { return ((__typeof__(name)*)real(#name))(__VA_ARGS__); }

#define BUFFERS const void *send, void *receive, size_t count, ncclDataType_t datatype
#define PLACE ncclComm_t comm, cudaStream_t stream

FORWARD(ncclGetUniqueId, (ncclUniqueId * id), id)
FORWARD(ncclCommInitRank, (ncclComm_t * comm, int size, ncclUniqueId id, int rank), comm, size, id,
        rank)
FORWARD(ncclCommInitRankConfig,
        (ncclComm_t * comm, int size, ncclUniqueId id, int rank, ncclConfig_t* config), comm, size,
        id, rank, config)
FORWARD(ncclCommDestroy, (ncclComm_t comm), comm)
FORWARD(ncclCommCount, (ncclComm_t comm, int* size), comm, size)
FORWARD(ncclCommUserRank, (ncclComm_t comm, int* rank), comm, rank)
FORWARD(ncclGroupStart, (void), )
FORWARD(ncclGroupEnd, (void), )
FORWARD(ncclAllReduce, (BUFFERS, ncclRedOp_t op, PLACE), send, receive, count, datatype, op, comm,
        stream)
FORWARD(ncclReduceScatter, (BUFFERS, ncclRedOp_t op, PLACE), send, receive, count, datatype, op,
        comm, stream)
FORWARD(ncclReduce, (BUFFERS, ncclRedOp_t op, int root, PLACE), send, receive, count, datatype, op,
        root, comm, stream)
FORWARD(ncclBroadcast, (BUFFERS, int root, PLACE), send, receive, count, datatype, root, comm,
        stream)
FORWARD(ncclAllGather, (BUFFERS, PLACE), send, receive, count, datatype, comm, stream)
FORWARD(ncclSend, (const void* send, size_t count, ncclDataType_t datatype, int peer, PLACE), send,
        count, datatype, peer, comm, stream)
FORWARD(ncclRecv, (void* receive, size_t count, ncclDataType_t datatype, int peer, PLACE), receive,
        count, datatype, peer, comm, stream)

ncclResult_t ncclGetVersion(int* version) {
  *version = NCCL_VERSION(2, 14, 3);
  return ncclSuccess;
}
