#pragma once

#include <string>
#include <vector>

namespace latebind::detail::cli {

// Prints the shell commands that point other projects' build systems at these APIs' prefixes.
int print_environment(std::vector<std::string> apis);

}  // namespace latebind::detail::cli
