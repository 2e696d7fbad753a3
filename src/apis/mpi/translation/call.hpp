// One translated call. A kind of parameter is a function that gives the provider's argument, or a
// class whose `native()` gives it and whose `finish()` carries the result back.
#pragma once

#include "apis/mpi/translation/provider.hpp"

namespace latebind::detail::mpi {

[[gnu::always_inline]] inline auto to_native(auto& argument) {
  if constexpr (requires { argument.native(); }) {
    return argument.native();
  } else {
    return argument;
  }
}

template <class Argument>
concept HasResult = requires(Argument& argument) {
  argument.finish(MPI_SUCCESS);
};

[[gnu::always_inline]] inline void finish(auto& argument, int code) {
  if constexpr (HasResult<decltype(argument)>) argument.finish(code);
}

template <class... Arguments>
[[gnu::always_inline]] inline int call_native(auto* function, Arguments&&... arguments) {
  using Native = int (*)(decltype(to_native(arguments))...);
  const auto native = reinterpret_cast<Native>(reinterpret_cast<dispatch::Entry>(function));
  int code = native(to_native(arguments)...);
  if (code != MPI_SUCCESS) [[unlikely]] {
    code = current_provider().standard_error(code);
  } else if constexpr (!(HasResult<Arguments> || ...)) {
    asm("" : "+r"(code));  // Or the compiler spends an instruction on making the 0 again.
  }
  (finish(arguments, code), ...);
  return code;
}

}  // namespace latebind::detail::mpi
