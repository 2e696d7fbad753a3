#pragma once

#include <string>
#include <vector>

#include "dispatch/api.hpp"

namespace latebind::detail::cli {

std::vector<std::string> api_names();

// Those that `names` lists, or all if it is empty.
std::vector<dispatch::Api*> apis_named(const std::vector<std::string>& names);

}  // namespace latebind::detail::cli
