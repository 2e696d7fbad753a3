#pragma once

#include "loader/threads.hpp"

namespace latebind::detail {

// Holds back another thread's fork(), so that the child inherits no half-done work. fork() waits
// for a second at most, and far less if the work is itself waiting for a lock. Guards nest.
class ForkGuard {
 public:
  ForkGuard() { enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { leave(); }

  static void enter();
  static void leave();

  // As current_thread_id(), with no system call after the first.
  static ThreadId this_thread();

  // glibc does not run a fork handler that was registered during that fork. This has the next fork
  // call the prepare handler of a library that the guard has loaded, perhaps for a second time.
  static void call_at_next_fork(void (*handler)());
};

}  // namespace latebind::detail
