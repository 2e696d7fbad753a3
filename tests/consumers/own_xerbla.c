/* Hears of a failed BLAS call in its own xerbla_, and goes on. */
#include <cblas.h>
#include <stdio.h>

void dger_(const int*, const int*, const double*, const double*, const int*, const double*,
           const int*, double*, const int*);

void xerbla_(const char* name, const int* position, size_t length) {
  (void)length;
  printf("%.4s %d, ", name, *position);
}

int main(void) {
  double x[] = {3, 4};
  const int one = 1;
  const int negative = -1;
  dger_(&one, &negative, x, x, &one, x, &one, x, &one);
  printf("%g\n", cblas_ddot(2, x, 1, x, 1));
  return 0;
}
