// The computation of `latebind doctor lapack --check`.
#include <array>

#include "apis/lapack/api.hpp"

namespace latebind::detail::lapack {

using dispatch::CheckResult;

// The pivots are powers of two, which keeps it exact.
CheckResult check_provider() {
  const latebind_lapack_table& lapack = lapack_table();
  const auto solves = [](const auto& solve) {
    std::array<double, 4> a{2, 4, 3, 2};
    std::array<double, 2> b{21, 22};
    std::array<int, 2> pivots{};
    return solve(a.data(), pivots.data(), b.data()) == 0 && b == std::array<double, 2>{3, 5};
  };
  const int n = 2;
  const int one = 1;
  const bool in_fortran = solves([&](double* a, int* pivots, double* b) {
    int info = -1;
    lapack.dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    return info;
  });
  if (!in_fortran || latebind_has_function(latebind_lapack(), "LAPACKE_dgesv") == 0) {
    return CheckResult::of(in_fortran, "the solution of a linear system");
  }
  constexpr int column_major = 102;
  const bool in_c = solves([&](double* a, int* pivots, double* b) {
    return lapack.LAPACKE_dgesv(column_major, n, one, a, n, pivots, b, n);
  });
  return CheckResult::of(in_c, "the solution of a linear system, also through LAPACKE,");
}

}  // namespace latebind::detail::lapack
