#include "blas/builtin/builtin.hpp"

#include <algorithm>

namespace latebind::detail::blas::builtin {

Value compute(const Kernels& kernels, const Call& call) {
  const auto parameters = call.routine->parameters();
  if (parameters.front().kind != Kind::layout) return level_1(call);
  const auto is_vector = [](Parameter each) { return each.offset == offsetof(Call, x); };
  if (std::ranges::any_of(parameters, is_vector)) {
    level_2(call);
  } else {
    level_3(kernels, call);
  }
  return {};
}

}  // namespace latebind::detail::blas::builtin
