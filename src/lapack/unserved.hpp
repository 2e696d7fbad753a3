// Calls that nothing serves: Fortran's go to the failure handler, and LAPACKE's return an error.
#pragma once

#include "dispatch/failure.hpp"
#include "lapack/api.hpp"

namespace latebind::detail::lapack {

enum class Form { fortran, fortran_with_info, lapacke };

inline constexpr Form forms[] = {
#include "latebind/generated/lapack_forms.inc"
};

// It warns, since callers such as Eigen drop LAPACKE's result.
[[gnu::noinline]] inline void refuse_lapacke(size_t index) {
  const auto* binding = static_cast<const Binding*>(api.bind());
  api.refuse(index, Level::warn, {},
             binding != nullptr ? binding->lapacke_absence : std::string_view{});
}

inline void keep_last_integer(int*& last, int* argument) { last = argument; }
void keep_last_integer(int*&, auto) {}

struct Unserved {
  template <size_t index, class Result, class... Arguments>
  static Result call([[maybe_unused]] Arguments... arguments) {
    if constexpr (forms[index] == Form::lapacke && !std::is_void_v<Result>) {
      refuse_lapacke(index);
      if constexpr (std::is_integral_v<Result>) return LATEBIND_LAPACK_NOT_SERVED;
    } else {
      api.fail(index);
    }
    if constexpr (forms[index] == Form::fortran_with_info) {
      int* info = nullptr;
      (keep_last_integer(info, arguments), ...);
      if (info != nullptr) *info = LATEBIND_LAPACK_NOT_SERVED;
    }
    return dispatch::no_answer<Result>();
  }
};

}  // namespace latebind::detail::lapack
