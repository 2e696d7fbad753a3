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
CheckResult check_cublas();
CheckResult check_lapack();

}  // namespace latebind::detail::cli
