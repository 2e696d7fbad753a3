#include "engines/blas/tile.hpp"

namespace latebind::detail::blas::builtin {

// Twenty-four sums of the 32 registers.
constinit const Kernels avx512_kernels = make_kernels<64, 12>("avx512");

}  // namespace latebind::detail::blas::builtin
