/* Added to cuda_driver.c: device memory that the processor cannot touch, and one stream whose
 * copies happen only when it is waited for. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { capacity = 1 << 20, invalid_value = 1, memory_type = 2, device_memory = 2 };
static char* device;
static char behind[capacity];
static __thread struct {
  void* to;
  const void* from;
  size_t bytes;
} queue[16];
static __thread int queued;
int is_capturing;

void* device_address(size_t offset) {
  if (device == NULL) device = mmap(NULL, capacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return device + offset;
}

static int is_device(const void* address) {
  return (uintptr_t)address - (uintptr_t)device < capacity;
}
static void* reach(const void* address) {
  return is_device(address) ? behind + ((const char*)address - device) : (void*)address;
}

int cuPointerGetAttribute(int* value, int attribute, const void* address) {
  *value = attribute == memory_type ? device_memory : 0;
  return is_device(address) ? 0 : invalid_value;
}

int cuCtxGetDevice(int* ordinal) { return *ordinal = 0; }

int cuStreamIsCapturing(void* stream, int* status) {
  *status = stream != NULL && is_capturing;
  return 0;
}

int cuMemcpyAsync(void* to, const void* from, size_t bytes, void* stream) {
  if (stream == NULL) return invalid_value;
  queue[queued].to = to;
  queue[queued].from = from;
  queue[queued++].bytes = bytes;
  return 0;
}

int cuStreamSynchronize(void* stream) {
  for (int i = 0; i < queued; ++i) memcpy(reach(queue[i].to), reach(queue[i].from), queue[i].bytes);
  queued = 0;
  return stream != NULL ? 0 : invalid_value;
}
