// The innermost loop of gemm, for one instruction set.
#pragma once

#include <cstdint>

namespace latebind::detail::blas::builtin {

template <class Real>
struct Kernel {
  // One tile of C = alpha A B + beta C. `a` holds `rows` values for each of `depth` steps, and `b`
  // holds `columns`. C is not read if beta is 0.
  void (*multiply)(int64_t depth, const Real* a, const Real* b, Real alpha, Real beta, Real* c,
                   int64_t ldc);
  int64_t rows, columns;
};

// No tile is larger, in bytes.
inline constexpr int64_t max_tile_size = 2048;

struct Kernels {
  const char* name;
  Kernel<float> single_precision;
  Kernel<double> double_precision;
};

extern const Kernels portable_kernels, avx2_kernels, avx512_kernels;

}  // namespace latebind::detail::blas::builtin
