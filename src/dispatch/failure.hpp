// The end of a call that nothing serves and that has no error code to return.
#pragma once

#include <cmath>
#include <type_traits>

#include "latebind/latebind.h"

namespace latebind::detail::dispatch {

void set_failure_handler(latebind_failure_handler handler, void* context);

// Returns only if the application's handler does.
void fail(const latebind_failure& failure) noexcept;

// A value that cannot pass for the result of a computation.
template <class Result>
Result no_answer() {
  if constexpr (std::is_class_v<Result>) return {NAN, NAN};
  if constexpr (std::is_floating_point_v<Result>) return NAN;
  if constexpr (std::is_integral_v<Result>) return 0;
}

}  // namespace latebind::detail::dispatch
