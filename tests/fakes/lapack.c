/* The routines that a LAPACK is known by, from a compiler that returns floats as doubles. */
double slamch_(void) { return 2; }

void ilaver_(int* major, int* minor, int* patch) {
  *major = 3;
  *minor = *patch = 0;
}

void dgesv_(void) {}
void dgetrf_(void) {}
void dpotrf_(void) {}
void dsyev_(void) {}
