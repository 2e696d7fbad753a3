#include "engines/blas/builtin.hpp"

namespace latebind::detail::blas::builtin {

Value compute(const Kernels& kernels, const Call& call) {
  if (!call.routine->has(offsetof(Call, layout))) return level_1(call);
  if (call.routine->has(offsetof(Call, x))) {
    level_2(call);
  } else {
    level_3(kernels, call);
  }
  return {};
}

}  // namespace latebind::detail::blas::builtin
