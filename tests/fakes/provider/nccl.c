/* An NCCL on host memory, for the releases and faults that cannot be had without a GPU. One thread
 * drives all ranks. */
#define LATEBIND_NO_ASM_LABELS
#define LATEBIND_NO_CUDA_HEADERS
#include <latebind/compat/nccl/nccl.h>
#include <stdlib.h>
#include <string.h>

#include "settings.h"

struct ncclComm {
  int rank, size;
};

struct Transfer {
  const void* send;
  void* receive;
  size_t bytes;
  int from, to;
};

enum { max_transfers = 256, max_ranks = 8 };
static struct ncclComm ranks[max_ranks];
static struct Transfer transfers[max_transfers];
static int transfer_count, group_depth;
static const char* last_error = "";

static size_t size_of(ncclDataType_t datatype) {
  switch (datatype) {
    case ncclInt8:
    case ncclUint8:
      return 1;
    case ncclFloat16:
      return 2;
    case ncclInt32:
    case ncclUint32:
    case ncclFloat32:
      return 4;
    case ncclInt64:
    case ncclUint64:
    case ncclFloat64:
      return 8;
    default:
      return 0;
  }
}

static ncclResult_t post(struct Transfer transfer) {
  if (transfer.bytes == 0) return ncclInvalidArgument;
  if (group_depth == 0 || transfer_count == max_transfers) return ncclInvalidUsage;
  transfers[transfer_count++] = transfer;
  return ncclSuccess;
}

static int deliver(const struct Transfer* receive) {
  for (struct Transfer* send = transfers; send < transfers + transfer_count; ++send) {
    if (send->send == NULL || send->from != receive->from || send->to != receive->to) continue;
    if (send->bytes != receive->bytes) return 0;
    memmove(receive->receive, send->send, send->bytes);
    send->send = NULL;
    return 1;
  }
  return 0;
}

ncclResult_t ncclGetVersion(int* version) {
  *version = VERSION;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) { return result ? "fake error" : "no error"; }

const char* ncclGetLastError(ncclComm_t comm) {
  (void)comm;
  return last_error;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  memset(id, 'i', sizeof(*id));
  return ncclSuccess;
}

static ncclResult_t join(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  if (id.internal[0] != 'i' || id.internal[sizeof(id) - 1] != 'i' || rank >= max_ranks) {
    last_error = "the fake was given a bad id or rank";
    return ncclInvalidArgument;
  }
  ranks[rank] = (struct ncclComm){rank, size};
  *comm = &ranks[rank];
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  return join(comm, size, id, rank);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) { return comm ? ncclSuccess : ncclInvalidArgument; }

ncclResult_t ncclCommCount(ncclComm_t comm, int* size) {
  if (comm == NULL) return ncclInvalidArgument;
  *size = comm->size;
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  *rank = comm->rank;
  return ncclSuccess;
}

static ncclResult_t reduce(const void* send, void* receive, size_t bytes, ncclComm_t comm) {
  if (comm->size != 1) return ncclInvalidUsage;
  memmove(receive, send, bytes);
  return ncclSuccess;
}

/* Weak, so that a quirk can replace it. */
__attribute__((weak)) ncclResult_t ncclAllReduce(const void* send, void* receive, size_t count,
                                                 ncclDataType_t datatype, ncclRedOp_t op,
                                                 ncclComm_t comm, cudaStream_t stream) {
  (void)op, (void)stream;
  return reduce(send, receive, count * size_of(datatype), comm);
}

ncclResult_t ncclSend(const void* send, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  (void)stream;
  return post((struct Transfer){send, NULL, count * size_of(datatype), comm->rank, peer});
}

ncclResult_t ncclRecv(void* receive, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  (void)stream;
  return post((struct Transfer){NULL, receive, count * size_of(datatype), peer, comm->rank});
}

/* `blocking` in the last config that came. */
int given_blocking;

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  given_blocking = config != NULL ? config->blocking : 1;
  if (VERSION < 21700 && given_blocking != 0 && given_blocking != 1) return ncclInvalidArgument;
  return join(comm, size, id, rank);
}

ncclResult_t ncclAllReduceConfig(const void* send, void* receive, size_t count,
                                 ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                                 cudaStream_t stream, const ncclCollConfig_t* config) {
  (void)op, (void)stream, (void)config;
  return reduce(send, receive, count * size_of(datatype), comm);
}

ncclResult_t ncclGroupStart(void) {
  ++group_depth;
  return ncclSuccess;
}

/* Fails where the real one would hang: on a send or a receive without its partner. */
ncclResult_t ncclGroupEnd(void) {
  if (group_depth == 0) return ncclInvalidUsage;
  if (--group_depth > 0) return ncclSuccess;
  int matched = 0;
  for (int i = 0; i < transfer_count; ++i)
    matched += transfers[i].receive && deliver(&transfers[i]);
  const int is_balanced = 2 * matched == transfer_count;
  transfer_count = 0;
  return is_balanced ? ncclSuccess : ncclInternalError;
}
