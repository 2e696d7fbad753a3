// The three things that the example asks of a GPU. A framework would call the CUDA runtime; these
// go to the driver, so that the example builds with no toolkit.
#pragma once

#include <dlfcn.h>
#include <cstddef>

namespace gpu {

// Call only when NCCL is available: latebind has loaded the driver by then.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = driver != nullptr ? dlsym(driver, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

inline int count() {
  int devices = 0;
  return call("cuInit", 0U) && call("cuDeviceGetCount", &devices) ? devices : 0;
}

inline bool select(int ordinal) {
  int device = 0;
  void* context = nullptr;
  return call("cuDeviceGet", &device, ordinal) &&
         call("cuDevicePrimaryCtxRetain", &context, device) && call("cuCtxSetCurrent", context);
}

// In either direction, after the work that is queued on the default stream.
inline bool copy(void* to, const void* from, size_t bytes) {
  return call("cuMemcpy", to, from, bytes);
}

}  // namespace gpu
