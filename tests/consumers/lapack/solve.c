/* Knows nothing of latebind. Solves one system through LAPACKE, and again through Fortran. */
#include <lapacke.h>
#include <stdio.h>

int main(void) {
  double a[] = {2, 4, 3, 2};
  double first[] = {21, 22};
  double second[] = {21, 22};
  const lapack_int n = 2;
  const lapack_int one = 1;
  lapack_int pivots[2];
  lapack_int info = LAPACKE_dgesv(LAPACK_COL_MAJOR, n, one, a, n, pivots, first, n);
  if (info == 0) LAPACK_dgetrs("N", &n, &one, a, &n, pivots, second, &n, &info);
  printf("%g %g, %g %g\n", first[0], first[1], second[0], second[1]);
  return info != 0;
}
