#pragma once

#include <string>
#include <string_view>

namespace latebind::detail::cli {

// <libdir>/latebind/<name> of the install that this command is part of, wherever that was moved.
std::string prefix_of(std::string_view name);

// The same, but throws if it is not there.
std::string installed_prefix_of(std::string_view name);

}  // namespace latebind::detail::cli
