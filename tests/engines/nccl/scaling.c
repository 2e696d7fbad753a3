/* Usage: scaling WHAT COUNT. Makes COUNT things of one kind in `measured`, and checks the results.
 */
#include <dlfcn.h>
#include <nccl.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) \
  if (!(holds)) abort()

static ncclComm_t pair[2];

static void collectives(int count, int* values) {
  ncclGroupStart();
  for (int i = 0; i < 2 * count; ++i) {
    ncclAllReduce(&values[i], &values[i], 1, ncclInt, ncclSum, pair[i / count], NULL);
  }
  CHECK(ncclGroupEnd() == ncclSuccess);
  for (int i = 0; i < count; ++i) CHECK(values[i] == 2 * i + count);
}

static void sends(int count, int* values) {
  ncclGroupStart();
  for (int i = 0; i < count; ++i) ncclRecv(&values[count + i], 1, ncclInt, 0, pair[1], NULL);
  for (int i = 0; i < count; ++i) ncclSend(&values[i], 1, ncclInt, 1, pair[0], NULL);
  CHECK(ncclGroupEnd() == ncclSuccess);
  for (int i = 0; i < count; ++i) CHECK(values[count + i] == i);
}

static void use_and_destroy(int count, int* values, void** comms) {
  ncclGroupStart();
  for (int i = 0; i < count; ++i) {
    ncclBroadcast(&values[i], &values[count + i], 1, ncclInt, 0, comms[i], NULL);
  }
  CHECK(ncclGroupEnd() == ncclSuccess);
  for (int i = 0; i < count; ++i) CHECK(values[count + i] == i && !ncclCommDestroy(comms[i]));
}

static void communicators(int count, int* values, void** comms) {
  ncclGroupStart();
  for (int i = 0; i < count; ++i) ncclCommInitAll((ncclComm_t*)&comms[i], 1, NULL);
  CHECK(ncclGroupEnd() == ncclSuccess);
  use_and_destroy(count, values, comms);
}

static void splits(int count, int* values, void** comms) {
  ncclGroupStart();
  for (int i = 0; i < 2 * count; ++i) {
    const int color = i < count ? 0 : NCCL_SPLIT_NOCOLOR;
    ncclCommSplit(pair[i / count], color, 0, (ncclComm_t*)&comms[i], NULL);
  }
  CHECK(ncclGroupEnd() == ncclSuccess);
  use_and_destroy(count, values, comms);
}

static void operators(int count, int* values) {
  ncclRedOp_t* const ops = (ncclRedOp_t*)&values[count];
  for (int i = 0; i < count; ++i) {
    CHECK(!ncclRedOpCreatePreMulSum(&ops[i], &i, ncclInt, ncclScalarHostImmediate, pair[0]));
  }
  for (int i = 0; i < count; ++i) CHECK(!ncclRedOpDestroy(ops[i], pair[0]));
}

static void buffers(int count, void** handles) {
  for (int i = 0; i < count; ++i) {
    CHECK(!ncclMemAlloc(&handles[i], 8));
    CHECK(!ncclCommRegister(pair[0], handles[i], 8, &handles[count + i]));
  }
  for (int i = 0; i < count; ++i) {
    CHECK(!ncclCommDeregister(pair[0], handles[count + i]) && !ncclMemFree(handles[i]));
  }
}

/* The stub of the CUDA runtime is preloaded. */
static void runtime(int count, void** handles) {
  void* const program = dlopen(NULL, RTLD_NOW);
  int (*allocate)(void**, size_t) = dlsym(program, "cudaMalloc");
  int (*create)(void**) = dlsym(program, "cudaStreamCreate");
  int (*fill)(void*, int, size_t, void*) = dlsym(program, "cudaMemsetAsync");
  int (*release)(void*) = dlsym(program, "cudaFree");
  int (*destroy)(void*) = dlsym(program, "cudaStreamDestroy");
  void** const streams = &handles[count];
  for (int i = 0; i < count; ++i) CHECK(!allocate(&handles[i], 8) && !create(&streams[i]));
  for (int i = 0; i < count; ++i) CHECK(!fill(handles[i], 1, 8, streams[i]));
  for (int i = 0; i < count; ++i) CHECK(!release(handles[i]) && !destroy(streams[i]));
}

__attribute__((noinline)) void measured(const char* what, int count, int* values, void** handles) {
  if (strcmp(what, "collectives") == 0) collectives(count, values);
  if (strcmp(what, "sends") == 0) sends(count, values);
  if (strcmp(what, "communicators") == 0) communicators(count, values, handles);
  if (strcmp(what, "splits") == 0) splits(count, values, handles);
  if (strcmp(what, "operators") == 0) operators(count, values);
  if (strcmp(what, "buffers") == 0) buffers(count, handles);
  if (strcmp(what, "runtime") == 0) runtime(count, handles);
}

int main(int argc, char** argv) {
  CHECK(argc == 3 && ncclCommInitAll(pair, 2, NULL) == ncclSuccess);
  const int count = (int)strtol(argv[2], NULL, 10);
  int* const values = calloc(count, 2 * sizeof(*values));
  void** const handles = calloc(count, 2 * sizeof(*handles));
  for (int i = 0; i < 2 * count; ++i) values[i] = i;
  measured(argv[1], count, values, handles);
  free(values);
  free(handles);
}
