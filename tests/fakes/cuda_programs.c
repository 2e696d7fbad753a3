/* The driver of cuda_streams.c, with the further calls that whole programs make. With -DHASTY,
 * waiting for a stream does not wait for its host function. */
#define cuMemFree_v2 count_as_free
#define cuPointerGetAttribute get_attribute_even_if_free
#define cuStreamSynchronize finish_copies
#include "cuda_streams.c" /* NOLINT(bugprone-suspicious-include) */
#undef cuMemFree_v2
#undef cuPointerGetAttribute
#undef cuStreamSynchronize

/* Each stream's host function, which comes before its copies. */
static struct {
  void (*function)(void*);
  void* argument;
} callbacks[sizeof(streams) / sizeof(*streams)];

int cuDevicePrimaryCtxReset_v2(int device) {
  NEED_DEVICE(device);
  contexts[device].references = 0;
  return success;
}

int cuMemFree_v2(void* memory) {
  const int code = count_as_free(memory);
  if (code == success) blocks[block_of(memory)].kind = unused;
  return code;
}

int cuPointerGetAttribute(int* value, int attribute, const void* address) {
  NEED(block_of(address) < 0 || blocks[block_of(address)].kind != unused, invalid_value);
  return get_attribute_even_if_free(value, attribute, address);
}

int cuMemcpy(void* to, const void* from, size_t bytes) {
  NEED_CONTEXT();
  memcpy(reach(to), reach(from), bytes);
  return success;
}

int cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* argument) {
  NEED_STREAM(stream);
  callbacks[stream - streams].function = function;
  callbacks[stream - streams].argument = argument;
  return success;
}

int cuStreamSynchronize(Stream* stream) {
  NEED_STREAM(stream);
#ifndef HASTY
  if ((uintptr_t)stream > 2 && callbacks[stream - streams].function != NULL) {
    callbacks[stream - streams].function(callbacks[stream - streams].argument);
    callbacks[stream - streams].function = NULL;
  }
#endif
  return finish_copies(stream);
}

int cuStreamBeginCapture_v2(Stream* stream) {
  NEED_STREAM(stream);
  is_capturing = 1;
  return success;
}

int cuStreamEndCapture(Stream* stream) {
  NEED_STREAM(stream);
  is_capturing = 0;
  return success;
}
