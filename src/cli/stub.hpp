#pragma once

#include <span>
#include <string>
#include <vector>

namespace latebind::detail::cli {

// Replaces this process with `command`, which the stubs serve however it is linked. Returns an exit
// status if it cannot.
int run_with_stubs(std::vector<std::string> names, std::span<char*> command);

}  // namespace latebind::detail::cli
