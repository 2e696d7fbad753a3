/* A plugin with a latebind of its own, or without -DSELECTION one that links a BLAS directly. */
#include <cblas.h>
#ifdef SELECTION
#  include <latebind/latebind.h>
#endif

const char* compute(double* result) {
  const double x[] = {3, 4};
#ifdef SELECTION
  latebind_set_selection(latebind_blas(), SELECTION);
#endif
  *result = cblas_ddot(2, x, 1, x, 1);
#ifdef SELECTION
  return latebind_get_report(latebind_blas())->provider;
#else
  return "a direct link";
#endif
}
