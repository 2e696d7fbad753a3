#pragma once

#include "blas/api.hpp"
#include "dispatch/failure.hpp"
#include "intercept.hpp"

namespace latebind::detail::stubs {

struct Stub {
  using Table = blas::Table;
  using Code = void;

  static const Table& table();
  static void report(size_t index, const Verdict& verdict);

  // The outputs stay as they were, and the value cannot pass for an answer.
  template <class Result, class... Values>
  static Result fail(size_t index, const Verdict& verdict, Result (*)(Values...), Values...) {
    report(index, verdict);
    return dispatch::no_answer<Result>();
  }
};

}  // namespace latebind::detail::stubs
