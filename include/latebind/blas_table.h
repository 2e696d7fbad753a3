/* BLAS as a table of function pointers. CBLAS enumerations are passed as int, so the constants of
 * any cblas.h fit. Fortran routines end with one hidden length (1) for each character argument. */
#ifndef LATEBIND_BLAS_TABLE_H
#define LATEBIND_BLAS_TABLE_H

#include <stddef.h>

#include "latebind/latebind.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returned in the same registers as a Fortran COMPLEX, and valid in both C and C++. */
typedef struct latebind_complex_float {
  float real, imag;
} latebind_complex_float;

typedef struct latebind_complex_double {
  double real, imag;
} latebind_complex_double;

typedef struct latebind_blas_table {
#include "latebind/generated/blas_members.h"
} latebind_blas_table;

/* Loads BLAS. No member is null: one that nothing serves goes to the failure handler. */
LATEBIND_PUBLIC const latebind_blas_table* latebind_get_blas_table(void);

#ifdef __cplusplus
}

namespace latebind {
inline const latebind_blas_table& blas_table() noexcept { return *latebind_get_blas_table(); }
}  // namespace latebind
#endif

#endif
