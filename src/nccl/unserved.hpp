// Calls that cannot be served, and the two functions that explain them.
#pragma once

#include <type_traits>

#include "nccl/api.hpp"

namespace latebind::detail::nccl {

// Records why, for last_error, and returns the code for it.
ncclResult_t refuse(size_t index, Level level = Level::info) noexcept;

const char* plain_text(ncclResult_t result);
const char* error_string(ncclResult_t result);
const char* last_error(ncclComm_t comm);

struct Unserved {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments...) {
    if constexpr (std::is_same_v<Result, ncclResult_t>) {
      return refuse(index);
    } else if constexpr (std::is_void_v<Result>) {
      refuse(index, Level::warn);  // The log is the only way to say so.
    } else {
      return api.report().text;
    }
  }
};

}  // namespace latebind::detail::nccl
