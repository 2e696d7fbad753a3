#include "loader/fork_guard.hpp"

#include <pthread.h>
#include <vector>

#include "loader/copy_on_write.hpp"

namespace latebind::detail {
namespace {

using namespace std::chrono_literals;
constexpr Timeouts fork_timeouts{.total = 1s, .when_blocked = 50ms};

constinit ThreadSet guarded_threads, forking_threads;
constinit std::atomic<int> forks = 0;

constinit CopyOnWrite<std::vector<void (*)()>> late_handlers;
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
  static_cast<void>(guarded_threads.wait_for_others(fork_timeouts));
  call_late_handlers();
}

void after_fork_in_parent() {
  self.is_forking = false;
  --forks;
  ThreadSet::remove(self.as_forking);
}

void after_fork_in_child() {
  self.is_forking = false;
  self.id = current_thread_id();
  forks = 0;
  forking_threads.clear();
  guarded_threads.clear();
  if (self.guards > 0) self.as_guarded = guarded_threads.add(self.id);
}

void register_handlers() {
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
    may_wait = forking_threads.wait_for_others(fork_timeouts);
    self.as_guarded = guarded_threads.add(thread);
  }
}

void ForkGuard::leave() {
  if (--self.guards > 0) return;
  ThreadSet::remove(self.as_guarded);
  // The fork that waited goes first: this thread is about to call the library that it has loaded.
  if (is_another_forking()) static_cast<void>(forking_threads.wait_for_others(fork_timeouts));
}

ThreadId ForkGuard::this_thread() {
  if (self.id == 0) {
    register_handlers();
    self.id = current_thread_id();
  }
  return self.id;
}

void ForkGuard::call_at_next_fork(void (*handler)()) {
  late_handlers.update([&](auto& handlers) { handlers.push_back(handler); });
}

}  // namespace latebind::detail
