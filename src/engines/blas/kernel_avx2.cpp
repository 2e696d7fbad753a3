#include "engines/blas/tile.hpp"

namespace latebind::detail::blas::builtin {

// Twelve sums, two vectors of A and one of B fill 15 of the 16 registers.
constinit const Kernels avx2_kernels = make_kernels<32, 6>("avx2");

}  // namespace latebind::detail::blas::builtin
