#pragma once

#include <chrono>
#include <thread>

namespace latebind::detail::loader {

// Gives up, because the thread that it waits for may be waiting for the dynamic linker's lock, and
// this one may hold that.
void wait_until(const auto& is_done) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (!is_done() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(200us);
  }
}

}  // namespace latebind::detail::loader
