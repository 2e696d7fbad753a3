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

  // As ask_thread_id(), with no system call after the first.
  static ThreadId this_thread();
};

}  // namespace latebind::detail
