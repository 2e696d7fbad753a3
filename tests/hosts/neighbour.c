/* Links one BLAS directly, and uses another through latebind. -DINTEGER is the direct one's. */
#include <latebind/blas_table.h>
#include <stdio.h>

#ifndef INTEGER
#  define INTEGER int
#endif

double ddot_(const INTEGER*, const double*, const INTEGER*, const double*, const INTEGER*);

int main(void) {
  const double x[] = {3, 4};
  const INTEGER two = 2, one = 1;
  printf("direct %g, ", ddot_(&two, x, &one, x, &one));
  printf("latebind %g", latebind_get_blas_table()->cblas_ddot(2, x, -1, x, 1));
  printf(" by %s\n", latebind_get_report(latebind_blas())->provider);
  return 0;
}
