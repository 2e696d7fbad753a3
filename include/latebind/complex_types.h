/* Complex numbers for the tables of BLAS and LAPACK. They are passed and returned in the same
 * registers as a Fortran COMPLEX, and are valid in both C and C++. */
#ifndef LATEBIND_COMPLEX_TYPES_H
#define LATEBIND_COMPLEX_TYPES_H

#include <stddef.h>

#include "latebind/linkage.h"

typedef struct latebind_complex_float {
  float real, imag;
} latebind_complex_float;

typedef struct latebind_complex_double {
  double real, imag;
} latebind_complex_double;

#endif
