#include "apis/cuda/allocation.hpp"

#include "latebind/generated/cuda_table.inc"

namespace latebind::detail::cuda {
namespace {

// The thread's own context is put back afterwards.
int in_context(const Table& cuda, void* context, const auto& act) {
  void* own = nullptr;
  int code = cuda.cuCtxGetCurrent(&own);
  if (code == success) code = cuda.cuCtxSetCurrent(context);
  if (code != success) return code;
  code = act();
  cuda.cuCtxSetCurrent(own);
  return code;
}

// The primary context that the runtime would use for a thread whose context is `own`, which may be
// null. Like the runtime, this holds it for good. Null on failure.
void* start_primary_context(const Table& cuda, void* own) {
  int device = 0;
  void* primary = nullptr;
  if (own != nullptr && cuda.cuCtxGetDevice(&device) == success) {
    return cuda.cuDevicePrimaryCtxRetain(&primary, device) == success ? primary : nullptr;
  }
  // The driver need not name the device of a context that has not been started.
  for (int ordinal = 0; cuda.cuDeviceGet(&device, ordinal) == success; ++ordinal) {
    if (cuda.cuDevicePrimaryCtxRetain(&primary, device) != success) continue;
    if (own == nullptr || primary == own) return primary;
    cuda.cuDevicePrimaryCtxRelease_v2(device);
  }
  return nullptr;
}

bool on_current_device(const Table& cuda, const auto& act) {
  void* own = nullptr;
  if (cuda.cuInit(0) != success || cuda.cuCtxGetCurrent(&own) != success) return false;
  const int code = own != nullptr ? act() : invalid_context;
  if (!lacks_context(code)) return code == success;
  void* primary = start_primary_context(cuda, own);
  return primary != nullptr && in_context(cuda, primary, act) == success;
}

}  // namespace

bool allocate(void** memory, size_t bytes) {
  if (memory == nullptr) return false;
  *memory = nullptr;
  const Table& cuda = driver_table();
  return bytes == 0 || on_current_device(cuda, [&] { return cuda.cuMemAlloc_v2(memory, bytes); });
}

// Addresses are unified, so any started context can free. Starting one would take a GPU's memory.
bool release(void* memory) {
  if (memory == nullptr) return true;
  const Table& cuda = driver_table();
  const auto free = [&] { return cuda.cuMemFree_v2(memory); };
  int code = free();
  int device = 0;
  for (int ordinal = 0; lacks_context(code); ++ordinal) {
    if (cuda.cuDeviceGet(&device, ordinal) != success) return on_current_device(cuda, free);
    unsigned flags = 0;
    int is_started = 0;
    void* primary = nullptr;
    cuda.cuDevicePrimaryCtxGetState(device, &flags, &is_started);
    if (is_started == 0 || cuda.cuDevicePrimaryCtxRetain(&primary, device) != success) continue;
    code = in_context(cuda, primary, free);
    cuda.cuDevicePrimaryCtxRelease_v2(device);
  }
  return code == success;
}

bool copy(void* to, const void* from, size_t bytes) {
  const Table& cuda = driver_table();
  return on_current_device(cuda, [&] { return cuda.cuMemcpy(to, from, bytes); });
}

}  // namespace latebind::detail::cuda
