#include "loader/fork_guard.hpp"

#include <pthread.h>
#include <unistd.h>
#include <array>
#include <vector>

#include "loader/published.hpp"

namespace latebind::detail {
namespace {

using namespace std::chrono_literals;
constexpr Patience patience{.in_all = 1s, .when_blocked = 50ms};

class ThreadSet {
 public:
  using Entry = std::atomic<ThreadId>;

  // Null if the set is full, and then nobody waits for this thread.
  Entry* add(ThreadId thread) {
    for (size_t step = 0; step < entries_.size(); ++step) {
      Entry& entry = entries_[(thread + step) % entries_.size()];
      if (ThreadId none = 0; entry.compare_exchange_strong(none, thread)) return &entry;
    }
    return nullptr;
  }

  static void remove(Entry* entry) {
    if (entry != nullptr) entry->store(0, std::memory_order_release);
  }

  void clear() {
    for (Entry& entry : entries_) remove(&entry);
  }

  [[nodiscard]] bool wait_until_empty() const { return wait_for_others(entries_, patience); }

 private:
  std::array<Entry, 256> entries_{};
};

constinit ThreadSet guarded_threads, forking_threads;
constinit std::atomic<int> forks = 0;

constinit Published<std::vector<void (*)()>> late_handlers;
constinit std::atomic<size_t> late_handlers_called = 0;

constinit thread_local struct {
  ThreadId id = 0;
  int guards = 0;
  bool is_forking = false;
  ThreadSet::Entry *as_guarded = nullptr, *as_forking = nullptr;
} self;

void call_late_handlers() {
  const auto* handlers = late_handlers.get();
  for (size_t next = late_handlers_called; handlers != nullptr && next < handlers->size();) {
    if (late_handlers_called.compare_exchange_strong(next, next + 1)) (*handlers)[next++]();
  }
}

void before_fork() {
  self.is_forking = true;
  self.as_forking = forking_threads.add(ForkGuard::this_thread());
  ++forks;
  // A thread that is still at work may be using the library that a handler would stop.
  if (guarded_threads.wait_until_empty()) call_late_handlers();
}

void after_fork_in_parent() {
  self.is_forking = false;
  --forks;
  ThreadSet::remove(self.as_forking);
}

void after_fork_in_child() {
  self.is_forking = false;
  self.id = gettid();
  forks = 0;
  forking_threads.clear();
  guarded_threads.clear();
  if (self.guards > 0) self.as_guarded = guarded_threads.add(self.id);
}

// At load time, because a fork that is under way would miss handlers that came with the first
// guard. That guard may still come first, from another constructor.
[[gnu::constructor]] void register_handlers() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once,
               [] { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); });
}

bool is_another_forking() { return forks > 0 && !self.is_forking; }

}  // namespace

// Announces the guard and then looks for a fork; before_fork does the reverse. So at least one of
// the two sees the other.
void ForkGuard::enter() {
  if (self.guards++ > 0) return;
  const ThreadId thread = this_thread();
  self.as_guarded = guarded_threads.add(thread);
  for (bool may_wait = true; may_wait && is_another_forking();) {
    ThreadSet::remove(self.as_guarded);
    may_wait = forking_threads.wait_until_empty();
    self.as_guarded = guarded_threads.add(thread);
  }
}

void ForkGuard::leave() {
  if (--self.guards > 0) return;
  ThreadSet::remove(self.as_guarded);
  // The fork that waited goes first: this thread is about to call the library that it has loaded.
  if (is_another_forking()) static_cast<void>(forking_threads.wait_until_empty());
}

ThreadId ForkGuard::this_thread() {
  if (self.id == 0) {
    register_handlers();
    self.id = gettid();
  }
  return self.id;
}

void ForkGuard::call_at_next_fork(void (*handler)()) {
  late_handlers.update([&](auto& handlers) { handlers.push_back(handler); });
}

}  // namespace latebind::detail
