#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace latebind::detail::cli {

struct ChildResult {
  // All that it passed to send_to_parent.
  std::string output;
  // "crashed (Segmentation fault)"; empty if the work ran to its end.
  std::string mishap;
};

// Runs `work` in a forked process, so that a provider which crashes or hangs takes only that down.
// What the child prints goes to stderr.
ChildResult run_in_child(const std::function<void()>& work, int timeout_seconds);

void send_to_parent(std::string_view bytes);

}  // namespace latebind::detail::cli
