/* Prints whether GSL's Cholesky solver, which calls CBLAS, is right. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <stdio.h>

int main(void) {
  enum { n = 60 };
  gsl_matrix* a = gsl_matrix_alloc(n, n);
  gsl_vector* x = gsl_vector_alloc(n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) gsl_matrix_set(a, i, j, i == j ? n + 1 : 1);
  }
  gsl_vector_set_all(x, 2 * n); /* Each row's sum, so that the solution is all ones. */
  gsl_linalg_cholesky_decomp1(a);
  gsl_linalg_cholesky_svx(a, x);
  gsl_vector_add_constant(x, -1);
  puts(gsl_blas_dnrm2(x) < 1e-12 ? "right" : "wrong");
  gsl_vector_free(x);
  gsl_matrix_free(a);
  return 0;
}
