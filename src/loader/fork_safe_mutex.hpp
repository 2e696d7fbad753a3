#pragma once

#include <atomic>

#include "loader/threads.hpp"

namespace latebind::detail {

// A recursive mutex that a forked child never finds locked. fork() waits for its holder as for a
// ForkGuard, so hold it briefly: if fork() gives up, the child gets the data as the holder left it.
class ForkSafeMutex {
 public:
  void lock();
  void unlock();

 private:
  std::atomic<ThreadId> owner_ = 0;
  std::atomic<int> waiters_ = 0;
  int depth_ = 0;
};

}  // namespace latebind::detail
