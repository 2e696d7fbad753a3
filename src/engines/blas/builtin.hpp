// The BLAS inside liblatebind. It keeps no state and starts no thread.
#pragma once

#include "engines/blas/call.hpp"
#include "engines/blas/kernel.hpp"

namespace latebind::detail::blas::builtin {

// The call is valid and column-major, and its matrix is not empty.
Value compute(const Kernels& kernels, const Call& call);

Value level_1(const Call& call);
void level_2(const Call& call);
void level_3(const Kernels& kernels, const Call& call);

}  // namespace latebind::detail::blas::builtin
