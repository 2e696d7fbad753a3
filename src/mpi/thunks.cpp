#include "mpi/thunks.hpp"

#include <algorithm>
#include <mutex>

#include "loader/fork_safe_mutex.hpp"
#include "mpi/refusal.hpp"

namespace latebind::detail::mpi {
namespace {

constexpr size_t thunk_count = 1024;

struct Target {
  Invoker invoker;
  dispatch::Entry function;

  bool operator==(const Target&) const = default;
};

constinit ForkSafeMutex mutex;
constinit std::array<Target, thunk_count> targets{};

// The index comes as a double, in the one kind of register that the callback leaves free. That
// makes each thunk a load and a jump.
[[gnu::noinline]] int enter(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f,
                            double index) {
  const Target& target = targets[static_cast<size_t>(index)];
  return target.invoker(target.function, {a, b, c, d, e, f});
}

template <size_t index>
int thunk(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f) {
  return enter(a, b, c, d, e, f, index);
}

template <size_t... index>
dispatch::Entry thunk_at(size_t wanted, std::index_sequence<index...>) {
  decltype(&thunk<0>) all[] = {dispatch::opaque(thunk<index>)...};
  return reinterpret_cast<dispatch::Entry>(all[wanted]);
}

}  // namespace

dispatch::Entry find_thunk(Invoker invoker, dispatch::Entry function) {
  const Target wanted{invoker, function};
  const std::scoped_lock lock(mutex);
  auto* target = std::ranges::find_if(
      targets, [&](const Target& known) { return known == wanted || known.invoker == nullptr; });
  if (target == targets.end()) {
    throw Refusal{MPI_ERR_NO_MEM, "latebind can pass on 1024 different callback functions"};
  }
  if (target->invoker == nullptr) *target = wanted;
  return thunk_at(target - targets.begin(), std::make_index_sequence<thunk_count>{});
}

}  // namespace latebind::detail::mpi
