// Calls that cannot be served, and the functions that explain them.
#pragma once

#include "cublas/api.hpp"
#include "dispatch/failure.hpp"

namespace latebind::detail::cublas {

cublasStatus_t refuse(size_t index) noexcept;

// For a cuBLAS that is missing or cannot work.
const char* status_name(cublasStatus_t status);
const char* status_string(cublasStatus_t status);

struct Unserved {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments...) {
    if constexpr (std::is_same_v<Result, cublasStatus_t>) {
      return refuse(index);
    } else if constexpr (std::is_same_v<Result, const char*>) {
      return api.refuse(index, Level::info);
    } else {
      api.refuse(index, Level::warn);  // Beside cublasGetError, the log is the only way to say so.
      return dispatch::no_answer<Result>();
    }
  }
};

}  // namespace latebind::detail::cublas
