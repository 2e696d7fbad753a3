#include "cuda/allocation.hpp"

#include "cuda/table.hpp"

namespace latebind::detail::cuda {

namespace {

// The runtime does the same for a thread that has not chosen a device.
bool ensure_context(const Table& cuda) {
  void* context = nullptr;
  if (cuda.cuInit(0) != success || cuda.cuCtxGetCurrent(&context) != success) return false;
  int device = 0;
  return context != nullptr || (cuda.cuDeviceGet(&device, 0) == success &&
                                cuda.cuDevicePrimaryCtxRetain(&context, device) == success &&
                                cuda.cuCtxSetCurrent(context) == success);
}

}  // namespace

bool allocate(void** memory, size_t bytes) {
  if (memory == nullptr) return false;
  *memory = nullptr;
  const Table& cuda = driver_table();
  return bytes == 0 || (ensure_context(cuda) && cuda.cuMemAlloc_v2(memory, bytes) == success);
}

bool release(void* memory) {
  const Table& cuda = driver_table();
  return memory == nullptr || (ensure_context(cuda) && cuda.cuMemFree_v2(memory) == success);
}

bool copy(void* to, const void* from, size_t bytes) {
  const Table& cuda = driver_table();
  return ensure_context(cuda) && cuda.cuMemcpy(to, from, bytes) == success;
}

}  // namespace latebind::detail::cuda
