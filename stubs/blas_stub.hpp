#pragma once

#include <cmath>

#include "apis/blas/api.hpp"
#include "intercept.hpp"

namespace latebind::detail::stubs {

struct Stub {
  using Table = blas::Table;
  using Code = void;

  static const Table& table();
  static void report(size_t index, const Decision& decision);

  // The outputs stay as they were, and the value cannot pass for an answer.
  template <class Result, class... Values>
  static Result fail(size_t index, const Decision& decision, Result (*)(Values...), Values...) {
    report(index, decision);
    if constexpr (std::is_class_v<Result>) return {NAN, NAN};
    if constexpr (std::is_floating_point_v<Result>) return NAN;
    if constexpr (std::is_integral_v<Result>) return 0;
  }
};

}  // namespace latebind::detail::stubs
