// Several of MPI's callbacks are given no pointer to state, so a provider cannot be handed an
// adapter and the program's function separately. A thunk is an address that stands for both.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "dispatch/table.hpp"

namespace latebind::detail::mpi {

// Every callback has at most six arguments, all integers or pointers, which travel in the same
// registers whatever their type.
using Words = std::array<intptr_t, 6>;
using Invoker = int (*)(dispatch::Entry function, const Words& arguments);

// The same thunk for the same pair, for ever. Throws a Refusal when all are taken.
dispatch::Entry find_thunk(Invoker invoker, dispatch::Entry function);

template <auto adapter>
struct Erased;

template <class Result, class Function, class... Arguments,
          Result (*adapter)(Function*, Arguments...)>
struct Erased<adapter> {
  using Thunk = Result (*)(Arguments...);

  static int invoke(dispatch::Entry function, const Words& words) {
    const auto call = [&]<size_t... i>(std::index_sequence<i...>) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return adapter(reinterpret_cast<Function*>(function), (Arguments)words[i]...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(std::index_sequence_for<Arguments...>{});
      return 0;
    } else {
      return call(std::index_sequence_for<Arguments...>{});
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
