#pragma once

#include <string>
#include <vector>

namespace latebind::detail::cli {

struct DoctorOptions {
  std::vector<std::string> apis;
  bool json = false;
  bool verbose = false;
  bool all = false;
  bool check = false;
  int timeout_seconds = 30;
};

// 0 if every API asked about is usable and passes its check, else 1.
int run_doctor(const DoctorOptions& options);

}  // namespace latebind::detail::cli
