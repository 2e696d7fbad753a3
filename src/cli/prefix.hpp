#pragma once

#include <string>
#include <string_view>

namespace latebind::detail::cli {

// <libdir>/latebind/<name> of the install that this command is part of, wherever that was moved.
std::string prefix_of(std::string_view name);

int print_prefix(const std::string& name);

}  // namespace latebind::detail::cli
