// The computation of `latebind doctor blas --check`.
#include <vector>

#include "apis/blas/api.hpp"
#include "latebind/compat/blas/cblas.h"

namespace latebind::detail::blas {

using dispatch::CheckResult;

// Large enough to reach the provider's real kernels and threads; small integers keep it exact.
CheckResult check_provider() {
  constexpr int n = 130;
  std::vector<double> a(size_t{n} * n);
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<double>(i % 7) - 3;
  std::vector<double> expected(a.size());
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) expected[i * n + j] += a[i * n + k] * a[k * n + j];
    }
  }
  std::vector<double> product(a.size());
  blas_table().cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n,
                           a.data(), n, 0, product.data(), n);
  return CheckResult::of(product == expected, concat("a ", n, " by ", n, " matrix product"));
}

}  // namespace latebind::detail::blas
