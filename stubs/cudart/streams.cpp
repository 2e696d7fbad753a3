// Streams and events. A handle is a number that is never used twice.
#include <chrono>
#include <map>
#include <mutex>

#include "cudart_stub.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::stubs {
namespace {

using Time = std::chrono::steady_clock::time_point;

struct Object {
  bool is_event;
  std::optional<Time> recorded{};
};

// Below it are the default, the legacy and the per-thread stream.
constexpr uintptr_t first_handle = 0x1000;

constinit ForkSafeMutex mutex;
constinit uintptr_t next_handle = first_handle;

// Under the mutex.
std::map<void*, Object>& objects() {
  static constinit std::map<void*, Object>* all = nullptr;
  if (all == nullptr) all = new std::map<void*, Object>;
  return *all;
}

auto with_object(void* handle, bool is_event, const auto& use) {
  const std::scoped_lock lock(mutex);
  const auto found = objects().find(handle);
  require(found != objects().end() && found->second.is_event == is_event,
          cudaErrorInvalidResourceHandle);
  return use(found->second);
}

template <bool is_event>
void create(void** handle) {
  current_device();
  const std::scoped_lock lock(mutex);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  objects()[given(handle) = reinterpret_cast<void*>(next_handle += 16)] = {is_event};
}

template <bool is_event>
void destroy(void* handle) {
  with_object(handle, is_event, [&](Object&) { objects().erase(handle); });
}

std::optional<Time> time_of(void* event) {
  return with_object(event, true, [](Object& it) { return it.recorded; });
}

void require_event(void* event) { time_of(event); }

void wait_for_event(void* stream, void* event) {
  require_stream(stream);
  require_event(event);
}

void record_event(void* event, void* stream) {
  require_stream(stream);
  with_object(event, true, [](Object& it) { it.recorded = Time::clock::now(); });
}

void get_elapsed(float* milliseconds, void* start, void* end) {
  const auto first = time_of(start);
  const auto last = time_of(end);
  require(first && last, cudaErrorInvalidResourceHandle);
  given(milliseconds) = std::chrono::duration<float, std::milli>(*last - *first).count();
}

}  // namespace

void require_stream(void* stream) {
  if (reinterpret_cast<uintptr_t>(stream) > 2) with_object(stream, false, [](Object&) {});
}

void add_streams(Stub::Table& table) {
  table.cudaStreamCreate = Entry<create<false>>::call;
  table.cudaStreamCreateWithFlags = Entry<create<false>>::call;
  table.cudaStreamCreateWithPriority = Entry<create<false>>::call;
  table.cudaStreamDestroy = Entry<destroy<false>>::call;
  table.cudaStreamQuery = table.cudaStreamSynchronize = Entry<require_stream>::call;
  table.cudaStreamWaitEvent = Entry<wait_for_event>::call;
  table.cudaEventCreate = Entry<create<true>>::call;
  table.cudaEventCreateWithFlags = Entry<create<true>>::call;
  table.cudaEventDestroy = Entry<destroy<true>>::call;
  table.cudaEventRecord = Entry<record_event>::call;
  table.cudaEventQuery = table.cudaEventSynchronize = Entry<require_event>::call;
  table.cudaEventElapsedTime = Entry<get_elapsed>::call;
}

}  // namespace latebind::detail::stubs
