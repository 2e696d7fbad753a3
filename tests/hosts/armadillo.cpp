// Prints whether Armadillo, which declares its own LAPACK, solves, factorises and finds
// eigenvalues.
#define ARMA_DONT_USE_WRAPPER
#define ARMA_DONT_USE_ARPACK
#define ARMA_DONT_USE_SUPERLU
#define ARMA_DONT_USE_HDF5
#include <armadillo>
#include <cstdio>

int main() try {
  constexpr int n = 40;
  const arma::mat a = arma::mat(n, n, arma::fill::randu) + n * arma::eye(n, n);
  const arma::mat x(n, n, arma::fill::randu);
  const arma::mat symmetric = a + a.t();
  const arma::mat factor = arma::chol(symmetric);
  arma::vec values;
  arma::mat vectors;
  arma::eig_sym(values, vectors, symmetric);
  const auto is_near = [](const arma::mat& one, const arma::mat& other) {
    return arma::approx_equal(one, other, "absdiff", 1e-9);
  };
  const bool is_right = is_near(arma::solve(a, arma::mat(a * x)), x) &&
                        is_near(factor.t() * factor, symmetric) &&
                        is_near(symmetric * vectors, vectors * arma::diagmat(values));
  std::puts(is_right ? "right" : "wrong");
} catch (const std::exception& error) {
  std::puts(error.what());
}
