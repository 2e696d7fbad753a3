// Runs a search, and perhaps a check, in a child process.
#pragma once

#include <functional>
#include <optional>

#include "cli/apis.hpp"

namespace latebind::detail::cli {

struct Diagnosis {
  // If a candidate crashed or hung, this says which.
  loader::Report report;
  std::optional<CheckResult> check;

  [[nodiscard]] bool is_good() const { return report.usable && (!check || check->passed); }
};

// `check` may be empty.
Diagnosis diagnose(dispatch::Api& api, const loader::Settings& settings,
                   const std::function<CheckResult()>& check, int timeout_seconds);

}  // namespace latebind::detail::cli
