#include "cli/apis.hpp"

#include <algorithm>

namespace latebind::detail::cli {

std::vector<std::string> api_names() {
  std::vector<std::string> names;
  for (const KnownApi& known : apis_named({})) names.emplace_back(known.api->catalog().name);
  return names;
}

std::vector<KnownApi> apis_named(const std::vector<std::string>& names) {
  std::vector<KnownApi> apis;
  for (const auto& [handle, check] : {std::pair{latebind_nccl(), &check_nccl},
                                      {latebind_blas(), &check_blas},
                                      {latebind_mpi(), &check_mpi},
                                      {latebind_cublas(), &check_cublas},
                                      {latebind_lapack(), &check_lapack}}) {
    auto* api = static_cast<dispatch::Api*>(handle);
    if (names.empty() || std::ranges::count(names, api->catalog().name) > 0) {
      apis.push_back({api, check});
    }
  }
  return apis;
}

}  // namespace latebind::detail::cli
