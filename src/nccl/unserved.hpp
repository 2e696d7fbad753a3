// Calls that cannot be served, and the two functions that explain them.
#pragma once

#include <type_traits>

#include "nccl/api.hpp"

namespace latebind::detail::nccl {

// The error being explained may be a later one of the provider's, so the text claims no more.
inline constexpr std::string_view refusal_preface =
    "invalid usage. The last call that latebind refused: ";

// These record why, for last_error, and return the code for it. `text` is never freed.
ncclResult_t refuse(size_t index, Level level = Level::info) noexcept;
ncclResult_t refuse_with(const char* text) noexcept;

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
