// One small real computation for each API.
#pragma once

#include <string>
#include <vector>

namespace latebind::detail::cli {

struct CheckResult {
  bool passed;
  std::string detail;
  std::vector<double> figures{};
};

CheckResult check_nccl();
CheckResult check_blas();
CheckResult check_mpi();

}  // namespace latebind::detail::cli
