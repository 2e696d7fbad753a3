#include "cli/apis.hpp"

#include <algorithm>

namespace latebind::detail::cli {

std::vector<std::string> api_names() {
  std::vector<std::string> names;
  for (const dispatch::Api* api : apis_named({})) names.emplace_back(api->catalog().name);
  return names;
}

std::vector<dispatch::Api*> apis_named(const std::vector<std::string>& names) {
  std::vector<dispatch::Api*> apis;
  for (latebind_api* handle : {latebind_nccl(), latebind_blas(), latebind_mpi()}) {
    auto* api = static_cast<dispatch::Api*>(handle);
    if (names.empty() || std::ranges::count(names, api->catalog().name) > 0) apis.push_back(api);
  }
  return apis;
}

}  // namespace latebind::detail::cli
