// Waiting for other threads where a plain wait could deadlock: they may need a lock that this
// thread holds without knowing it, such as the dynamic linker's. Nothing here allocates.
#pragma once

#include <sys/types.h>
#include <array>
#include <atomic>
#include <chrono>
#include <span>

namespace latebind::detail {

// The kernel's id of a thread; 0 is none.
using ThreadId = pid_t;

ThreadId current_thread_id();

// False, in a forked child, for every thread of the parent.
bool is_in_this_process(ThreadId thread);

// False if /proc cannot say. The thread may be a child process.
bool is_waiting_for_lock(ThreadId thread);

struct Timeouts {
  std::chrono::milliseconds total;
  // While every awaited thread is itself waiting for a lock.
  std::chrono::milliseconds when_blocked;
};

// Waits until `threads` lists no other thread of this process. False on a timeout.
bool wait_for_others(std::span<const std::atomic<ThreadId>> threads, Timeouts timeouts);

class ThreadSet {
 public:
  using Entry = std::atomic<ThreadId>;

  // Null if the set is full, and then nobody waits for this thread.
  Entry* add(ThreadId thread);
  static void remove(Entry* entry);
  void clear();

  // Threads that stayed behind in a parent process do not count.
  [[nodiscard]] bool is_empty() const;

  [[nodiscard]] bool wait_for_others(Timeouts timeouts) const {
    return detail::wait_for_others(entries_, timeouts);
  }

 private:
  std::array<Entry, 128> entries_{};
};

}  // namespace latebind::detail
