#pragma once

#include "blas/builtin/kernel.hpp"
#include "loader/report.hpp"

namespace latebind::detail::blas::builtin {

// The fastest that this processor runs, or those that LATEBIND_BLAS_KERNEL names.
loader::Checked<const Kernels*> choose_kernels();

}  // namespace latebind::detail::blas::builtin
