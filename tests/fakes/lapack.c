/* The routines that a LAPACK is known by, from a compiler that returns floats as doubles. With
 * -DHOLLOW it computes nothing. */
double slamch_(void) { return 2; }

void ilaver_(int* major, int* minor, int* patch) {
  *major = 3;
  *minor = *patch = 0;
}

void dgesv_(void) {}
void dpotrf_(void) {}
void dsyev_(void) {}

/* For order 2. */
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info) {
  *info = *m == 2 && *n == 2 && *lda == 2 ? 0 : -1;
#ifndef HOLLOW
  const int top = a[1] * a[1] > a[0] * a[0];
  const double factor = a[1 - top] / a[top];
  const double lu[] = {a[top], factor, a[2 + top], a[3 - top] - factor * a[2 + top]};
  for (int i = 0; i < 4; ++i) a[i] = lu[i];
  pivots[0] = top + 1;
  pivots[1] = 2;
#endif
}
