#include "blas/adapters.hpp"

#include <memory>

namespace latebind::detail::blas {
namespace {

// Never freed: a call may be in flight on any of them.
constinit std::array<Handover<Backend>, max_backends> backends{};

// One for each signature. `tag` says which backend and which member. It is a double because
// BLAS leaves floating-point registers free, so the thousands of callers are each a load and a
// jump.
template <class Result, class... Arguments>
[[gnu::noinline]] Result gather(Arguments... arguments, double tag) {
  const auto number = static_cast<size_t>(tag);
  const Word words[] = {Word::of(arguments)...};
  const Value value =
      adapt(*backends[number % max_backends].load_quietly(), number / max_backends, words);
  if constexpr (std::is_integral_v<Result>) {
    return static_cast<Result>(value.position);
  } else if constexpr (std::is_class_v<Result>) {
    using Real = decltype(Result::real);
    return {static_cast<Real>(value.number.real()), static_cast<Real>(value.number.imag())};
  } else {
    return static_cast<Result>(value.number.real());
  }
}

template <size_t backend>
struct Adapter {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments... arguments) {
    return gather<Result, Arguments...>(arguments..., index * max_backends + backend);
  }
};

template <size_t backend = 0>
Table table_number(size_t number) {
  if constexpr (backend + 1 < max_backends) {
    if (number != backend) return table_number<backend + 1>(number);
  }
  return dispatch::table_of<Table, Adapter<backend>>();
}

}  // namespace

std::optional<Table> adapters_for(const Backend& backend) {
  auto copy = std::make_unique<const Backend>(backend);
  for (size_t number = 0; number < max_backends; ++number) {
    const Backend* owner = nullptr;
    if (backends[number].replace(owner, copy.get())) owner = copy.release();
    if (*owner == backend) return table_number(number);
  }
  return std::nullopt;
}

}  // namespace latebind::detail::blas
