/* collectives RANKS MEMORY CALLS. It knows nothing of latebind, checks each result and prints a
 * digest of it.
 *   RANKS   4, which share the GPUs, or `own` for up to 4 with a GPU each
 *   MEMORY  device, managed, pinned, pageable, or nccl for ncclMemAlloc's
 *   CALLS   old for those of NCCL 2.10, all to add those up to 2.28, or captured
 * Each input arrives late on its rank's stream, so a call that does not wait for it is wrong. */
#include <nccl.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

#define NCCL(call) require_nccl(#call, call)

enum { max_ranks = 4, block = 256, capacity = max_ranks * block, untouched = -1 };
static const size_t bytes = capacity * sizeof(float);

enum Memory { device, managed, pinned, pageable, from_nccl };
enum Operation {
  sum,
  average,
  broadcast,
  reduce,
  all_gather,
  reduce_scatter,
  ring,
  all_to_all,
  gather,
  scatter,
  operation_count
};
static const char* const memory_names[] = {"device", "managed", "pinned", "pageable", "nccl"};
static const char* const operation_names[] = {
    "sum",  "average",    "broadcast", "reduce", "all-gather", "reduce-scatter",
    "ring", "all-to-all", "gather",    "scatter"};

static struct Rank {
  int number, gpu;
  ncclComm_t comm;
  cudaStream_t stream;
  float *send, *receive, *mirror;
} ranks[max_ranks];
static int size;
static enum Memory memory;
static enum Operation operation;

static void require_nccl(const char* call, ncclResult_t result) {
  REQUIRE(result == ncclSuccess, "%s: %s", call, ncclGetErrorString(result));
}

/* Whole numbers, so that sums, and averages over 1, 2 or 4 ranks, are exact in any order. */
static float input(int rank, int index) { return (float)((rank + 1) * (index + 1) + operation); }

static float total(int index) {
  float result = 0;
  for (int rank = 0; rank < size; ++rank) result += input(rank, index);
  return result;
}

static float expected(int rank, int index) {
  const int root = size - 1;
  const int peer = index / block;
  const int offset = index % block;
  const int gathers = operation == all_gather || operation == all_to_all || operation == gather;
  if (peer >= (gathers ? size : 1)) return untouched;
  if ((operation == reduce || operation == gather) && rank != root) return untouched;
  switch (operation) {
    case sum:
    case reduce:
      return total(index);
    case average:
      return total(index) / (float)size;
    case broadcast:
      return input(root, index);
    case reduce_scatter:
      return total(rank * block + index);
    case ring:
      return input((rank + size - 1) % size, index);
    case all_to_all:
      return input(peer, rank * block + offset);
    case scatter:
      return input(root, rank * block + index);
    default:
      return input(peer, offset);
  }
}

static ncclResult_t post(const struct Rank* rank) {
  const int root = size - 1;
  const float* in = rank->send;
  float* out = rank->receive;
  ncclComm_t comm = rank->comm;
  cudaStream_t stream = rank->stream;
  switch (operation) {
    case sum:
      return ncclAllReduce(in, out, block, ncclFloat, ncclSum, comm, stream);
    case average:
      return ncclAllReduce(in, out, block, ncclFloat, ncclAvg, comm, stream);
    case broadcast:
      return ncclBroadcast(in, out, block, ncclFloat, root, comm, stream);
    case reduce:
      return ncclReduce(in, out, block, ncclFloat, ncclSum, root, comm, stream);
    case all_gather:
      return ncclAllGather(in, out, block, ncclFloat, comm, stream);
    case reduce_scatter:
      return ncclReduceScatter(in, out, block, ncclFloat, ncclSum, comm, stream);
    case ring:
      NCCL(ncclSend(in, block, ncclFloat, (rank->number + 1) % size, comm, stream));
      return ncclRecv(out, block, ncclFloat, (rank->number + size - 1) % size, comm, stream);
    case all_to_all:
      return ncclAlltoAll(in, out, block, ncclFloat, comm, stream);
    case gather:
      return ncclGather(in, out, block, ncclFloat, root, comm, stream);
    default:
      return ncclScatter(in, out, block, ncclFloat, root, comm, stream);
  }
}

static float* allocate(enum Memory kind) {
  enum { attach_global = 1 };
  void* address = kind == pageable ? malloc(bytes) : NULL;
  if (kind == device) CUDA(cuMemAlloc_v2, &address, bytes);
  if (kind == managed) CUDA(cuMemAllocManaged, &address, bytes, attach_global);
  if (kind == pinned) CUDA(cuMemAllocHost_v2, &address, bytes);
  if (kind == from_nccl) NCCL(ncclMemAlloc(&address, bytes));
  return address;
}

static int is_on_host(void) { return memory == pinned || memory == pageable; }

static void write_input_late(void* argument) {
  const struct Rank* rank = argument;
  usleep(10000);
  float* values = is_on_host() ? rank->send : rank->mirror;
  for (int index = 0; index < capacity; ++index) values[index] = input(rank->number, index);
}

static void copy_and_wait(const struct Rank* rank, float* to, const float* from) {
  if (is_on_host()) memcpy(to, from, bytes);
  if (!is_on_host()) CUDA(cuMemcpyAsync, to, from, bytes, rank->stream);
  CUDA(cuStreamSynchronize, rank->stream);
}

/* A copy from host to host would wait for the stream, so there the host function writes. */
static void prepare(const struct Rank* rank) {
  select_gpu(rank->gpu);
  for (int index = 0; index < capacity; ++index) rank->mirror[index] = untouched;
  copy_and_wait(rank, rank->receive, rank->mirror);
  CUDA(cuLaunchHostFunc, rank->stream, write_input_late, rank);
  if (!is_on_host()) CUDA(cuMemcpyAsync, rank->send, rank->mirror, bytes, rank->stream);
}

static void verify(const struct Rank* rank) {
  select_gpu(rank->gpu);
  CUDA(cuStreamSynchronize, rank->stream);
  copy_and_wait(rank, rank->mirror, rank->receive);
  double digest = 0;
  for (int index = 0; index < capacity; ++index) {
    const float right = expected(rank->number, index);
    REQUIRE(rank->mirror[index] == right, "%s: element %d of rank %d is %g, and should be %g",
            operation_names[operation], index, rank->number, rank->mirror[index], right);
    digest += (index + 1.0) * rank->mirror[index];
  }
  printf("%s, rank %d: %a\n", operation_names[operation], rank->number, digest);
}

static void join(int uses_new_calls) {
  const int id_count = uses_new_calls && size > 1 ? 2 : 1;
  ncclUniqueId ids[2];
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  for (int index = 0; index < id_count; ++index) NCCL(ncclGetUniqueId(&ids[index]));
  NCCL(ncclGroupStart());
  for (struct Rank* rank = ranks; rank < ranks + size; ++rank) {
    select_gpu(rank->gpu);
    if (uses_new_calls) {
      NCCL(ncclCommInitRankScalable(&rank->comm, size, rank->number, id_count, ids, &config));
    } else {
      NCCL(ncclCommInitRank(&rank->comm, size, ids[0], rank->number));
    }
  }
  NCCL(ncclGroupEnd());
}

/* For an NCCL whose calls block, and so cannot be part of a graph. */
static void require_refusal_in_capture(void) {
  enum { relaxed = 2 };
  void* graph = NULL;
  select_gpu(ranks[0].gpu);
  CUDA(cuStreamBeginCapture_v2, ranks[0].stream, relaxed);
  const ncclResult_t result = post(&ranks[0]);
  REQUIRE(result == ncclInvalidUsage, "a captured call returns %d", result);
  CUDA(cuStreamEndCapture, ranks[0].stream, &graph);
}

int main(int argc, char** argv) {
  enum { non_blocking = 1 };
  REQUIRE(argc == 4, "Usage: collectives RANKS MEMORY CALLS");
  const int gpus = count_gpus();
  if (gpus == 0) return exit_skipped;
  size = strcmp(argv[1], "own") != 0 || gpus >= max_ranks ? max_ranks : gpus >= 2 ? 2 : 1;
  while (memory < from_nccl && strcmp(argv[2], memory_names[memory]) != 0) ++memory;
  const int uses_new_calls = strcmp(argv[3], "all") == 0;
  int version = 0;
  NCCL(ncclGetVersion(&version));
  printf("version %d, %d ranks\n", version, size);

  for (int number = 0; number < size; ++number) {
    select_gpu(number % gpus);
    ranks[number] = (struct Rank){.number = number,
                                  .gpu = number % gpus,
                                  .send = allocate(memory),
                                  .receive = allocate(memory),
                                  .mirror = allocate(pinned)};
    CUDA(cuStreamCreate, &ranks[number].stream, non_blocking);
  }
  join(uses_new_calls);
  if (strcmp(argv[3], "captured") == 0) return require_refusal_in_capture(), 0;

  for (operation = sum; operation < (uses_new_calls ? operation_count : all_to_all); ++operation) {
    for (int number = 0; number < size; ++number) prepare(&ranks[number]);
    NCCL(ncclGroupStart());
    for (int number = 0; number < size; ++number) NCCL(post(&ranks[number]));
    NCCL(ncclGroupEnd());
    for (int number = 0; number < size; ++number) verify(&ranks[number]);
  }
  for (int number = 0; number < size; ++number) NCCL(ncclCommDestroy(ranks[number].comm));
  return 0;
}
