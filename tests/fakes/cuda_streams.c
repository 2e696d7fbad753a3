/* A CUDA driver with two devices, as strict as its documentation allows. The processor cannot touch
 * device or managed memory, each context has its own default stream, copies happen only when their
 * stream is waited for, and a call fails without cuInit or without the context that it needs. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
  success = 0,
  invalid_value = 1,
  not_initialized = 3,
  invalid_device = 101,
  invalid_context = 201,
  invalid_handle = 400,
  context_is_destroyed = 709,
  capture_unsupported = 900
};
enum { devices = 2, block = 4096, max_blocks = 64 };
enum Kind { unused, pinned, managed, on_device };

typedef struct Context Context;
typedef struct {
  Context* context;
  int queued;
  struct {
    void* to;
    const void* from;
    size_t bytes;
  } queue[16];
} Stream;
struct Context {
  int references;
  Stream default_stream;
};

/* For tests to set or read. `failure` is what an earlier kernel's fault makes every call return. */
int is_initialized, is_capturing, failure, live_allocations;

static Context contexts[devices];
static Stream streams[8];
static int stream_count, block_count;
static __thread Context* stack[8];
static __thread int top;
static char* hidden;
static char behind[max_blocks * block];
static struct {
  enum Kind kind;
  int device;
} blocks[max_blocks];

#define NEED(holds, code) \
  if (!(holds)) return code
#define NEED_DRIVER()                    \
  NEED(is_initialized, not_initialized); \
  NEED(failure == 0, failure)
#define NEED_CONTEXT()                       \
  NEED_DRIVER();                             \
  NEED(stack[top] != NULL, invalid_context); \
  NEED(ADD(stack[top]->references, 0) > 0, context_is_destroyed)
#define NEED_DEVICE(device) \
  NEED_DRIVER();            \
  NEED((unsigned)(device) < devices, invalid_device)
#define NEED_STREAM(handle) \
  NEED_CONTEXT();           \
  NEED(stream_of(handle)->context == stack[top], invalid_handle)
#define ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_SEQ_CST)

static Stream* stream_of(Stream* handle) {
  return (uintptr_t)handle > 2 ? handle : &stack[top]->default_stream;
}

static int is_within(const void* address, const char* start) {
  return (uintptr_t)address - (uintptr_t)start < sizeof(behind);
}

static void* reach(const void* address) {
  return is_within(address, hidden) ? behind + ((const char*)address - hidden) : (void*)address;
}

static int block_of(const void* address) {
  const char* real = reach(address);
  return is_within(real, behind) ? (int)((real - behind) / block) : -1;
}

static int allocate(void** memory, size_t bytes, enum Kind kind) {
  NEED_CONTEXT();
  const int index = ADD(block_count, 1);
  NEED(bytes <= block && index < max_blocks, invalid_value);
  blocks[index].kind = kind;
  blocks[index].device = (int)(stack[top] - contexts);
  *memory = (kind == pinned ? behind : hidden) + (size_t)index * block;
  ADD(live_allocations, 1);
  return success;
}

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return success;
}

int cuInit(unsigned flags) {
  if (is_initialized) return success;
  hidden = mmap(NULL, sizeof(behind), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < devices; ++i) contexts[i].default_stream.context = &contexts[i];
  is_initialized = flags == 0;
  return success;
}

int cuDeviceGetCount(int* count) {
  NEED_DRIVER();
  *count = devices;
  return success;
}

int cuDeviceGet(int* device, int ordinal) {
  NEED_DEVICE(ordinal);
  *device = ordinal;
  return success;
}

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  NEED_DEVICE(device);
  *context = &contexts[device];
  ADD(contexts[device].references, 1);
  return success;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  NEED_DEVICE(device);
  return ADD(contexts[device].references, -1) > 0 ? success : invalid_context;
}

int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  NEED_DEVICE(device);
  *flags = 0;
  *is_active = ADD(contexts[device].references, 0) > 0;
  return success;
}

int cuCtxGetCurrent(Context** context) {
  NEED(is_initialized, not_initialized);
  *context = stack[top];
  return success;
}

int cuCtxSetCurrent(Context* context) {
  NEED_DRIVER();
  stack[top] = context;
  return success;
}

int cuCtxPushCurrent_v2(Context* context) {
  NEED_DRIVER();
  NEED(context != NULL, invalid_value);
  stack[++top] = context;
  return success;
}

int cuCtxPopCurrent_v2(Context** context) {
  NEED(top > 0, invalid_context);
  *context = stack[top--];
  return success;
}

int cuCtxGetDevice(int* device) {
  NEED_CONTEXT();
  *device = (int)(stack[top] - contexts);
  return success;
}

int cuMemAlloc_v2(void** memory, size_t bytes) { return allocate(memory, bytes, on_device); }
int cuMemAllocHost_v2(void** memory, size_t bytes) { return allocate(memory, bytes, pinned); }
int cuMemAllocManaged(void** memory, size_t bytes, unsigned flags) {
  return flags != 0 ? allocate(memory, bytes, managed) : invalid_value;
}

int cuMemFree_v2(void* memory) {
  NEED_CONTEXT();
  NEED(is_within(memory, hidden), invalid_value);
  ADD(live_allocations, -1);
  return success;
}

int cuPointerGetAttribute(int* value, int attribute, const void* address) {
  enum {
    owner = 1,
    memory_type = 2,
    is_managed = 8,
    device_ordinal = 9,
    host_memory = 1,
    device_memory = 2
  };
  NEED_CONTEXT();
  const int index = block_of(address);
  NEED(index >= 0, invalid_value);
  if (attribute == owner) *(Context**)value = &contexts[blocks[index].device];
  if (attribute == memory_type) *value = blocks[index].kind == pinned ? host_memory : device_memory;
  if (attribute == is_managed) *value = blocks[index].kind == managed;
  if (attribute == device_ordinal) *value = blocks[index].device;
  return success;
}

int cuStreamCreate(Stream** stream, unsigned flags) {
  NEED_CONTEXT();
  NEED(flags <= 1, invalid_value);
  *stream = &streams[ADD(stream_count, 1)];
  (*stream)->context = stack[top];
  return success;
}

int cuStreamGetCtx(Stream* handle, Context** context) {
  NEED_DRIVER();
  NEED((uintptr_t)handle > 2 || stack[top] != NULL, invalid_context);
  *context = stream_of(handle)->context;
  return success;
}

int cuStreamIsCapturing(Stream* handle, int* status) {
  NEED_STREAM(handle);
  *status = is_capturing;
  return success;
}

int cuMemcpyAsync(void* to, const void* from, size_t bytes, Stream* handle) {
  NEED_STREAM(handle);
  Stream* const stream = stream_of(handle);
  stream->queue[stream->queued].to = reach(to);
  stream->queue[stream->queued].from = reach(from);
  stream->queue[stream->queued++].bytes = bytes;
  return success;
}

int cuStreamSynchronize(Stream* handle) {
  NEED_STREAM(handle);
  NEED(!is_capturing, capture_unsupported);
  Stream* const stream = stream_of(handle);
  for (int i = 0; i < stream->queued; ++i) {
    memcpy(stream->queue[i].to, stream->queue[i].from, stream->queue[i].bytes);
  }
  stream->queued = 0;
  return success;
}
