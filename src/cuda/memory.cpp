#include "cuda/memory.hpp"

#include <atomic>

#include "cuda/table.hpp"
#include "loader/process.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::cuda {
namespace {

constexpr int attribute_memory_type = 2;
constexpr int attribute_device = 9;
constexpr unsigned host_memory = 1;

// Null until the process has loaded a driver. It looks again only when a library has come.
const Table* driver_in_use() {
  static constinit std::atomic<const Table*> found = nullptr;
  static constinit std::atomic<uint64_t> loads_without_it = 0;
  if (const Table* known = found) return known;
  const uint64_t loads = loader::count_loads();
  if (loads == loads_without_it) return nullptr;
  if (loader::SharedObject::if_loaded("libcuda.so.1")) return found = &driver_table();
  loads_without_it = loads;
  return nullptr;
}

// One thread may drive the ranks of several devices, and need have no context at all.
int in_context_of(const void* memory, const auto& act) {
  const Table& cuda = driver_table();
  int device = 0;
  int current = 0;
  int code = cuda.cuPointerGetAttribute(&device, attribute_device, memory);
  if (code != success) return code;
  const bool is_pinned = place_of(memory) == Place::pinned;
  if (cuda.cuCtxGetDevice(&current) == success && (current == device || is_pinned))
    return act(cuda);

  void* context = nullptr;
  if ((code = cuda.cuDevicePrimaryCtxRetain(&context, device)) != success) return code;
  if ((code = cuda.cuCtxPushCurrent_v2(context)) == success) {
    code = act(cuda);
    cuda.cuCtxPopCurrent_v2(&context);
  }
  cuda.cuDevicePrimaryCtxRelease_v2(device);
  return code;
}

}  // namespace

Place place_of(const void* address) {
  const Table* cuda = driver_in_use();
  unsigned type = 0;
  if (!cuda || cuda->cuPointerGetAttribute(&type, attribute_memory_type, address) != success) {
    return Place::plain;
  }
  return type == host_memory ? Place::pinned : Place::device;
}

bool has_context() {
  const Table* cuda = driver_in_use();
  int device = 0;
  return cuda != nullptr && cuda->cuCtxGetDevice(&device) == success;
}

int current_device() {
  int device = 0;
  if (auto* of_stub = loader::SharedObject::global_function<int()>("latebind_stub_cuda_device")) {
    return of_stub();
  }
  return has_context() && driver_table().cuCtxGetDevice(&device) == success ? device : 0;
}

int wait_for(void* stream, const void* near) {
  return in_context_of(near, [&](const Table& cuda) {
    int capture = 0;
    const int code = cuda.cuStreamIsCapturing(stream, &capture);
    if (code != success) return code;
    return capture != 0 ? stream_is_capturing : cuda.cuStreamSynchronize(stream);
  });
}

int copy_on(void* stream, const void* near, void* to, const void* from, size_t bytes) {
  return in_context_of(near, [&](const Table& cuda) {
    const int code = cuda.cuMemcpyAsync(to, from, bytes, stream);
    return code != success ? code : cuda.cuStreamSynchronize(stream);
  });
}

}  // namespace latebind::detail::cuda
