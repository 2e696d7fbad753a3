#pragma once

#include <memory>

#include "engines/blas/elements.hpp"
#include "engines/blas/kernel.hpp"

namespace latebind::detail::blas::builtin {

// C = alpha A B + beta C. The object holds the work space, at most 5 MB, for its calls to share.
template <class T>
class Gemm {
 public:
  explicit Gemm(const Kernels& kernels);

  void operator()(Index m, Index n, Index k, T alpha, Operand<T> a, Operand<T> b, T beta, T* c,
                  Index ldc);

 private:
  Real<T>* reserve(Index count);

  Kernel<Real<T>> kernel_;
  std::unique_ptr<Real<T>[]> work_space_;
  Index capacity_ = 0;
};

}  // namespace latebind::detail::blas::builtin
