#pragma once

#include <string>
#include <vector>

#include "cli/checks.hpp"
#include "dispatch/api.hpp"

namespace latebind::detail::cli {

struct KnownApi {
  dispatch::Api* api;
  CheckResult (*check)();
};

std::vector<std::string> api_names();

// Those that `names` lists, or all if it is empty.
std::vector<KnownApi> apis_named(const std::vector<std::string>& names);

}  // namespace latebind::detail::cli
