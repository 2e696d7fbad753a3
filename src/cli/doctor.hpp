#pragma once

#include <string>
#include <vector>

namespace latebind::detail::cli {

struct DoctorOptions {
  std::vector<std::string> apis;
  bool json = false;
  bool verbose = false;
};

// 0 if every API asked about is usable, else 1.
int run_doctor(const DoctorOptions& options);

}  // namespace latebind::detail::cli
