#pragma once

#include <pthread.h>
#include <cerrno>

namespace latebind::detail {

// Hides our system calls from a caller that expects none: errno keeps its value, and a cancellation
// of the thread waits, since it could not unwind through a C function anyway.
class CancellationGuard {
 public:
  CancellationGuard() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  CancellationGuard(const CancellationGuard&) = delete;
  CancellationGuard& operator=(const CancellationGuard&) = delete;
  ~CancellationGuard() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace latebind::detail
