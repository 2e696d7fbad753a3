#pragma once

#include "engines/blas/kernel.hpp"
#include "loader/report.hpp"

namespace latebind::detail::blas::builtin {

// The fastest that this processor runs, or those that LATEBIND_BLAS_KERNEL names.
loader::Expected<const Kernels*> choose_kernels();

}  // namespace latebind::detail::blas::builtin
