// Several of MPI's callbacks are given no pointer to state, so a provider cannot be handed an
// adapter and the program's function separately. A thunk is an address that stands for both.
#pragma once

#include <type_traits>
#include <utility>

#include "dispatch/thunks.hpp"

namespace latebind::detail::mpi {

using Invoker = void (*)(dispatch::Entry function, dispatch::Frame& frame);

// The same thunk for the same pair, for ever. Throws a Refusal if none can be made.
dispatch::Entry find_thunk(Invoker invoker, dispatch::Entry function);

template <auto adapter>
struct Erased;

// Every callback's arguments are integers or pointers.
template <class Result, class Function, class... Arguments,
          Result (*adapter)(Function*, Arguments...)>
struct Erased<adapter> {
  using Thunk = Result (*)(Arguments...);

  static void invoke(dispatch::Entry function, dispatch::Frame& frame) {
    const auto call = [&]<size_t... i>(std::index_sequence<i...>) {
      return adapter(reinterpret_cast<Function*>(function), frame.integer<Arguments>(i)...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(std::index_sequence_for<Arguments...>{});
    } else {
      frame.return_integer(call(std::index_sequence_for<Arguments...>{}));
    }
  }
};

// A function that calls `adapter(function, its own arguments...)`.
template <auto adapter, class Function>
auto thunk_for(Function* function) {
  return reinterpret_cast<typename Erased<adapter>::Thunk>(
      find_thunk(Erased<adapter>::invoke, reinterpret_cast<dispatch::Entry>(function)));
}

}  // namespace latebind::detail::mpi
