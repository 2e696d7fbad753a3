/* ncclMemAlloc and ncclMemFree, whatever context the thread has. */
#include <nccl.h>

#include "driver.h"

enum { attribute_memory_type = 2, attribute_device = 9, device_memory = 2 };

static void* allocate(const char* situation, int expected_device) {
  void* memory = NULL;
  const ncclResult_t result = ncclMemAlloc(&memory, 4096);
  REQUIRE(result == ncclSuccess, "%s: %s", situation, ncclGetErrorString(result));
  select_gpu(expected_device);
  int type = 0;
  int device = -1;
  TRY(cuPointerGetAttribute, &type, attribute_memory_type, memory);
  TRY(cuPointerGetAttribute, &device, attribute_device, memory);
  REQUIRE(type == device_memory && device == expected_device,
          "%s: the memory has type %d and device %d", situation, type, device);
  return memory;
}

static void release_with_no_context(void* memory) {
  CUDA(cuCtxSetCurrent, NULL);
  const ncclResult_t result = ncclMemFree(memory);
  REQUIRE(result == ncclSuccess, "ncclMemFree: %s", ncclGetErrorString(result));
  select_gpu(0);
  int type = 0;
  REQUIRE(TRY(cuPointerGetAttribute, &type, attribute_memory_type, memory) != 0,
          "ncclMemFree left the memory allocated");
}

int main(void) {
  const int last = count_gpus() - 1;
  release_with_no_context(allocate("with no context", 0));
  select_gpu(last);
  release_with_no_context(allocate("on the last GPU", last));
  select_gpu(last);
  CUDA(cuDevicePrimaryCtxReset_v2, last);
  release_with_no_context(allocate("after the GPU was reset", last));
  return 0;
}
