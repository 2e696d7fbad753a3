// Prints whether Eigen, which declares its own Fortran BLAS, multiplies and solves correctly.
#define EIGEN_USE_BLAS
#include <cstdio>
#include <eigen3/Eigen/Core>

int main() {
  constexpr int n = 100;
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(n, n) + n * Eigen::MatrixXd::Identity(n, n);
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(n, n);
  const Eigen::MatrixXd product = a * x;
  const Eigen::MatrixXd lower = a.triangularView<Eigen::Lower>() * x;
  // lazyProduct is Eigen's own arithmetic.
  const bool is_right = product.isApprox(a.lazyProduct(x)) &&
                        a.triangularView<Eigen::Lower>().solve(lower).isApprox(x);
  std::puts(is_right ? "right" : "wrong");
}
