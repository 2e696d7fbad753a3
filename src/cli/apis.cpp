#include "cli/apis.hpp"

#include <algorithm>
#include <array>

#include "cli/known_apis.inc"

namespace latebind::detail::cli {

std::vector<std::string> api_names() {
  std::vector<std::string> names;
  for (const KnownApi& known : apis_named({})) names.emplace_back(known.api->spec().name);
  return names;
}

std::vector<KnownApi> apis_named(const std::vector<std::string>& names) {
  std::vector<KnownApi> apis;
  for (const KnownApi& known : known_apis) {
    if (names.empty() || std::ranges::count(names, known.api->spec().name) > 0) {
      apis.push_back(known);
    }
  }
  return apis;
}

}  // namespace latebind::detail::cli
