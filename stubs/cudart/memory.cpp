#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "cudart_stub.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::stubs {
namespace {

enum class Kind { unregistered, host, device, managed };

struct Allocation {
  Kind kind = Kind::unregistered;
  int device = -2;
  const char* end = nullptr;
};

constinit ForkSafeMutex mutex;

// By their starts, from the top. Under the mutex.
auto& allocations() {
  using Allocations = std::map<const void*, Allocation, std::greater<>>;
  static constinit Allocations* all = nullptr;
  if (all == nullptr) all = new Allocations;
  return *all;
}

Allocation allocation_at(const void* address) {
  const std::scoped_lock lock(mutex);
  const auto found = allocations().lower_bound(address);
  const bool is_inside = found != allocations().end() && address < found->second.end;
  return is_inside ? found->second : Allocation{};
}

template <Kind kind>
void allocate(void** memory, size_t bytes) {
  const int device = current_device();
  given(memory) = nullptr;
  if (bytes == 0) return;
  require(posix_memalign(memory, 256, bytes) == 0, cudaErrorMemoryAllocation);
  const std::scoped_lock lock(mutex);
  allocations()[*memory] = {kind, device, static_cast<char*>(*memory) + bytes};
}

template <bool is_host>
void release(void* memory) {
  if (memory == nullptr) return;
  require((allocation_at(memory).kind == Kind::host) == is_host);
  const std::scoped_lock lock(mutex);
  require(allocations().erase(memory) > 0);
  std::free(memory);
}

void get_attributes(void* attributes, const void* memory) {
  // The start of cudaPointerAttributes.
  struct Attributes {
    Kind kind;
    int device;
    const void* on_device;
    const void* on_host;
  };
  const auto [kind, device, end] = allocation_at(memory);
  given(static_cast<Attributes*>(attributes)) = {kind, device,
                                                 kind != Kind::unregistered ? memory : nullptr,
                                                 kind != Kind::device ? memory : nullptr};
}

void require_room(const void* start, size_t bytes) {
  const char* end = allocation_at(start).end;
  require(bytes == 0 || start != nullptr);
  require(end == nullptr || bytes <= static_cast<size_t>(end - static_cast<const char*>(start)));
}

void copy(void* to, const void* from, size_t bytes) {
  require_room(to, bytes);
  require_room(from, bytes);
  if (bytes > 0) std::memmove(to, from, bytes);
}

void copy_on(void* to, const void* from, size_t bytes, int, void* stream) {
  require_stream(stream);
  copy(to, from, bytes);
}

void fill(void* to, int value, size_t bytes) {
  require_room(to, bytes);
  if (bytes > 0) std::memset(to, value, bytes);
}

void fill_on(void* to, int value, size_t bytes, void* stream) {
  require_stream(stream);
  fill(to, value, bytes);
}

}  // namespace

void add_memory(Stub::Table& table) {
  table.cudaMalloc = Entry<allocate<Kind::device>>::call;
  table.cudaMallocManaged = Entry<allocate<Kind::managed>>::call;
  table.cudaMallocHost = Entry<allocate<Kind::host>>::call;
  table.cudaHostAlloc = Entry<allocate<Kind::host>>::call;
  table.cudaFree = Entry<release<false>>::call;
  table.cudaFreeHost = Entry<release<true>>::call;
  table.cudaPointerGetAttributes = Entry<get_attributes>::call;
  table.cudaMemcpy = Entry<copy>::call;
  table.cudaMemcpyAsync = Entry<copy_on>::call;
  table.cudaMemset = Entry<fill>::call;
  table.cudaMemsetAsync = Entry<fill_on>::call;
}

}  // namespace latebind::detail::stubs
