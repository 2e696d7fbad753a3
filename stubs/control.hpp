// A stub's rules, as they apply to one call after another.
#pragma once

#include <array>
#include <string>

#include "library.hpp"

namespace latebind::detail::stubs {

struct Decision {
  int rank = no_rank;
  // 0 for a call that goes ahead.
  int failure = 0;
  std::string reason{};
};

// Whether a call can go straight to the engine.
bool bypasses_rules();

// Counts the call, and waits if it is to be delayed.
Decision apply_rules(size_t index, Arguments arguments);
void record(size_t index, int rank, Arguments arguments, int result);

// Major, minor and patch; `by_default` unless a rule says otherwise.
std::array<int, 3> announced_version(std::array<int, 3> by_default);
int announced_devices();

}  // namespace latebind::detail::stubs
