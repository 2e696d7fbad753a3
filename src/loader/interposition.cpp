#include "loader/interposition.hpp"

#include <algorithm>

#include "loader/text.hpp"

namespace latebind::detail::loader {

Problem find_interposition(const SharedObject& object, const Candidate& candidate,
                           const ApiSpec& spec, Accepted& accepted) {
  const auto required = words(spec.required_symbols);
  if (required.empty()) return std::nullopt;
  const std::string symbol(required.front());
  void* first = object.bound_symbol(symbol.c_str());
  if (first == object.symbol(symbol.c_str())) return std::nullopt;

  // A preloaded profiler defines a few of the names, and passes the calls on.
  const auto rival = SharedObject::holding(first);
  const auto is_held = [&](auto name) { return rival->holds(rival->symbol(concat(name).c_str())); };
  const std::string cause = concat("the program links another ", spec.title, " directly");
  if (!candidate.is_named && !candidate.is_loaded && rival &&
      std::ranges::all_of(required, is_held) && object.loses_calls_to(*rival)) {
    return Rejection{Result::wrong_abi,
                     concat(cause, ", and this one's calls to itself reach ", file_holding(first)),
                     "link the program to this one, or to neither"};
  }
  accepted.warnings.push_back(
      concat(cause, ", and this one's calls to itself may reach that: make them the same library"));
  return std::nullopt;
}

}  // namespace latebind::detail::loader
