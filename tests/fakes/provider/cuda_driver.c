/* A CUDA driver with one device made of host memory. With the result 34 it answers as the
 * toolkit's link stub does. */
#include <stdlib.h>
#include <string.h>

#include "settings.h"

enum { success = 0, not_initialized = 3, invalid_context = 201 };
static int is_initialized;
static __thread void* current;
int live_allocations;

int cuDriverGetVersion(int* version) {
  *version = VERSION;
  return RESULT;
}

int cuInit(unsigned flags) {
  is_initialized = flags == 0;
  return RESULT;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return is_initialized ? success : not_initialized;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return is_initialized ? success : not_initialized;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = &is_initialized + device;
  return success;
}

int cuCtxGetCurrent(void** context) {
  *context = current;
  return is_initialized ? success : not_initialized;
}

int cuCtxSetCurrent(void* context) {
  current = context;
  return success;
}

int cuMemAlloc_v2(void** memory, size_t bytes) {
  if (current == NULL) return invalid_context;
  *memory = malloc(bytes);
  ++live_allocations;
  return success;
}

int cuMemFree_v2(void* memory) {
  free(memory);
  --live_allocations;
  return success;
}

int cuMemcpy(void* to, const void* from, size_t bytes) {
  memcpy(to, from, bytes);
  return success;
}
