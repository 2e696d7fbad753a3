/* Binds two functions of a library for itself, of which the library has one. */
#include <latebind/library.h>
#include <stdio.h>

#define MINE(F, L)                                                                                \
  F(L, double, cblas_ddot, (int n, const double* x, int x_step, const double* y, int y_step), -1) \
  F(L, int, absent, (void), -1)                                                                   \
  F(L, void, absent_too, (int value), )

LATEBIND_DECLARE_LIBRARY(mine, MINE)
/* NOLINTNEXTLINE(misc-unused-parameters) */
LATEBIND_DEFINE_LIBRARY(mine, MINE, "libblas.so.3")

int main(void) {
  const double x[] = {3, 4};
  printf("%g %d\n", mine_table()->cblas_ddot(2, x, 1, x, 1), mine_table()->absent());
  return 0;
}
