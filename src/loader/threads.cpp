#include "loader/threads.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "loader/undisturbed.hpp"

namespace latebind::detail {
namespace {

bool is_waiting_for_lock(ThreadId thread) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/syscall", thread);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  std::array<char, 16> call{};
  const bool is_read = read(file, call.data(), call.size() - 1) > 0;
  close(file);
  return is_read && std::strtol(call.data(), nullptr, 10) == SYS_futex;
}

}  // namespace

bool is_in_this_process(ThreadId thread) {
  const Undisturbed undisturbed;
  return thread != 0 && (tgkill(getpid(), thread, 0) == 0 || errno != ESRCH);
}

bool wait_for_others(std::span<const std::atomic<ThreadId>> threads, Patience patience) {
  // Pauses are counted, not timed, so that a process which was suspended has lost no patience.
  constexpr std::chrono::milliseconds pause{1};
  const Undisturbed undisturbed;
  const ThreadId self = gettid();
  for (;; patience.in_all -= pause) {
    bool is_any_listed = false;
    bool is_any_moving = false;
    for (const ThreadId thread : threads) {
      if (thread == 0 || thread == self || !is_in_this_process(thread)) continue;
      is_any_listed = true;
      is_any_moving = is_any_moving || !is_waiting_for_lock(thread);
    }
    if (!is_any_listed) return true;
    if (!is_any_moving) patience.when_blocked -= pause;
    if (patience.in_all < pause || patience.when_blocked < pause) return false;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace latebind::detail
