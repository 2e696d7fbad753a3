// The BLAS inside liblatebind. It keeps no state and starts no thread.
#pragma once

#include "blas/builtin/kernel.hpp"
#include "blas/call.hpp"

namespace latebind::detail::blas::builtin {

// The call is valid and column-major.
Value compute(const Kernels& kernels, const Call& call);

Value level_1(const Call& call);
void level_2(const Call& call);
void level_3(const Kernels& kernels, const Call& call);

}  // namespace latebind::detail::blas::builtin
