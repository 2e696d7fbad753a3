#pragma once

#include <algorithm>

#include "engines/nccl/identity.hpp"

namespace latebind::detail::nccl::builtin {

// How long nothing has moved, without the time in which the process was stopped.
class Stall {
 public:
  // The clock runs on through SIGSTOP, and no signal need tell of it. But a turn of the waiting
  // loop takes 20 ms at most, so whatever is far beyond that was not spent waiting.
  Clock::time_point tick() {
    const auto now = Clock::now();
    since_ += std::max<Clock::duration>(now - last_ - std::chrono::milliseconds(100), {});
    return last_ = now;
  }

  [[nodiscard]] Clock::time_point since() const { return since_; }
  [[nodiscard]] Clock::duration length() const { return last_ - since_; }

 private:
  Clock::time_point since_ = Clock::now();
  Clock::time_point last_ = since_;
};

}  // namespace latebind::detail::nccl::builtin
