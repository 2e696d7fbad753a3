#pragma once

#include <array>

#include "engines/blas/elements.hpp"

namespace latebind::detail::blas::builtin {

// Level 3 halves its triangles until they are this small, and gives the rest to gemm.
inline constexpr Index small_order = 32;

template <class T>
using SmallMatrix = std::array<T, small_order * small_order>;

constexpr Index first_half(Index order) {
  return (order / 2 + small_order - 1) / small_order * small_order;
}

// Not inlined, or each level of the recursion would hold a SmallMatrix on the stack.
template <class T>
[[gnu::noinline]] void update_small_triangle(auto&& gemm, Index uplo, Index n, Index k, T alpha,
                                             Operand<T> a, Operand<T> b, T beta, T* c, Index ldc) {
  SmallMatrix<T> product{};
  gemm(n, n, k, alpha, a, b, T{0}, product.data(), n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = uplo == CblasUpper ? 0 : j; i < (uplo == CblasUpper ? j + 1 : n); ++i) {
      c[i + j * ldc] = product[i + j * n] + scaled(beta, c[i + j * ldc]);
    }
  }
}

// One triangle of C = alpha A B + beta C. The other is neither read nor written.
template <class T>
void update_triangle(auto&& gemm, Index uplo, Index n, Index k, T alpha, Operand<T> a, Operand<T> b,
                     T beta, T* c, Index ldc) {
  if (n == 0) return;
  if (n <= small_order) return update_small_triangle(gemm, uplo, n, k, alpha, a, b, beta, c, ldc);
  const Index h = first_half(n);
  update_triangle(gemm, uplo, h, k, alpha, a, b, beta, c, ldc);
  update_triangle(gemm, uplo, n - h, k, alpha, a.block(h, 0), b.block(0, h), beta, c + h + h * ldc,
                  ldc);
  if (uplo == CblasUpper) {
    gemm(h, n - h, k, alpha, a, b.block(0, h), beta, c + h * ldc, ldc);
  } else {
    gemm(n - h, h, k, alpha, a.block(h, 0), b, beta, c + h, ldc);
  }
}

}  // namespace latebind::detail::blas::builtin
