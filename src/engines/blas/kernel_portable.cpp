#include "engines/blas/tile.hpp"

namespace latebind::detail::blas::builtin {

// SSE2 or NEON. Eight sums leave registers for the products where there is no fused multiply-add.
constinit const Kernels portable_kernels = make_kernels<16, 4>("portable");

}  // namespace latebind::detail::blas::builtin
