// Prints whether Eigen, with its own copy of lapacke.h, solves, factorises and finds eigenvalues.
#define EIGEN_USE_LAPACKE
#include <cstdio>
#include <eigen3/Eigen/Cholesky>
#include <eigen3/Eigen/Eigenvalues>
#include <eigen3/Eigen/LU>

int main() {
  using Eigen::MatrixXd;
  constexpr int n = 40;
  const MatrixXd a = MatrixXd::Random(n, n) + n * MatrixXd::Identity(n, n);
  const MatrixXd x = MatrixXd::Random(n, n);
  const MatrixXd symmetric = a + a.transpose();
  const MatrixXd factor = symmetric.llt().matrixL();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(symmetric);
  const MatrixXd& vectors = solver.eigenvectors();
  const auto is_near = [](const MatrixXd& one, const MatrixXd& other) {
    return one.isApprox(other, 1e-10);
  };
  const bool is_right =
      is_near(a.partialPivLu().solve(MatrixXd(a.lazyProduct(x))), x) &&
      is_near(factor.lazyProduct(factor.transpose()), symmetric) &&
      is_near(symmetric.lazyProduct(vectors), vectors * solver.eigenvalues().asDiagonal());
  std::puts(is_right ? "right" : "wrong");
}
