#pragma once

#include <string>
#include <vector>

#include "loader/text.hpp"

namespace latebind::detail::dispatch {

// The outcome of a computation that the command has a provider run.
struct CheckResult {
  bool passed;
  std::string detail;
  std::vector<double> figures{};

  static CheckResult of(bool is_right, std::string_view computation) {
    return {is_right, concat(computation, is_right ? " is right" : " is wrong")};
  }
};

}  // namespace latebind::detail::dispatch
