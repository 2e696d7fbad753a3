// BLAS when there is no provider.
#pragma once

#include "blas/api.hpp"
#include "dispatch/failure.hpp"

namespace latebind::detail::blas {

struct Unserved {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments...) {
    api.fail(index);
    return dispatch::no_answer<Result>();
  }
};

}  // namespace latebind::detail::blas
