// Runs a search, and perhaps a check, in a child process.
#pragma once

#include <optional>

#include "cli/apis.hpp"
#include "cli/doctor.hpp"

namespace latebind::detail::cli {

struct Examination {
  // If a candidate crashed or hung, this says which.
  loader::Report report;
  std::optional<CheckResult> check;

  [[nodiscard]] bool is_good() const { return report.usable && (!check || check->passed); }
};

Examination examine(const KnownApi& known, const DoctorOptions& options,
                    const std::optional<loader::Candidate>& only_candidate = {});

}  // namespace latebind::detail::cli
