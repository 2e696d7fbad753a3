// Waiting for other threads where a plain wait could deadlock: they may need a lock that this
// thread holds without knowing it, such as the dynamic linker's. Nothing here allocates.
#pragma once

#include <sys/types.h>
#include <atomic>
#include <chrono>
#include <span>

namespace latebind::detail {

// The kernel's id of a thread; 0 is none.
using ThreadId = pid_t;

// False, in a forked child, for every thread of the parent.
bool is_in_this_process(ThreadId thread);

struct Patience {
  std::chrono::milliseconds in_all;
  // While every awaited thread is itself waiting for a lock.
  std::chrono::milliseconds when_blocked;
};

// Waits until `threads` lists no other thread of this process. False if patience ran out.
bool wait_for_others(std::span<const std::atomic<ThreadId>> threads, Patience patience);

}  // namespace latebind::detail
