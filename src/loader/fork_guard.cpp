#include "loader/fork_guard.hpp"

#include <pthread.h>
#include <atomic>

#include "loader/bounded_wait.hpp"

namespace latebind::detail::loader {
namespace {

constinit std::atomic<int> loading_threads = 0;
constinit std::atomic<int> forking_threads = 0;
constinit thread_local int nested_loads = 0;
constinit thread_local bool is_forking = false;

int own_loads() { return nested_loads > 0 ? 1 : 0; }

void before_fork() {
  is_forking = true;
  ++forking_threads;
  // A constructor that forks holds the dynamic linker's lock, which the other loads wait for.
  if (own_loads() == 0) wait_until([] { return loading_threads == 0; });
}

void after_fork_in_parent() {
  is_forking = false;
  --forking_threads;
}

void after_fork_in_child() {
  is_forking = false;
  forking_threads = 0;
  loading_threads = own_loads();
}

// Announces the load and then looks for a fork; before_fork does the reverse. So at least one of
// the two sees the other.
bool try_to_enter() {
  ++loading_threads;
  if (forking_threads == 0 || is_forking) return true;
  --loading_threads;
  return false;
}

}  // namespace

ForkGuard::ForkGuard() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once,
               [] { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); });
  if (nested_loads++ > 0) return;
  bool has_entered = false;
  wait_until([&] { return has_entered = try_to_enter(); });
  if (!has_entered) ++loading_threads;
}

ForkGuard::~ForkGuard() {
  if (--nested_loads == 0) --loading_threads;
}

}  // namespace latebind::detail::loader
