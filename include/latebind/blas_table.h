/* BLAS as a table of function pointers. CBLAS enumerations are passed as int, so the constants of
 * any cblas.h fit. Fortran routines end with one hidden length (1) for each character argument.
 * Members with 64-bit integers are named like dgemm_64_ and cblas_dgemm_64. */
#ifndef LATEBIND_BLAS_TABLE_H
#define LATEBIND_BLAS_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "latebind/complex_types.h"
#include "latebind/latebind.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct latebind_blas_table {
#include "latebind/generated/blas_members.h"
} latebind_blas_table;

/* Loads BLAS. No member is null: one that nothing serves goes to the failure handler. */
LATEBIND_PUBLIC const latebind_blas_table* latebind_get_blas_table(void);

/* The provider's thread count: 1 if it has no threads, and 0 if there is no provider. */
LATEBIND_PUBLIC int latebind_blas_get_threads(void);
LATEBIND_PUBLIC latebind_error latebind_blas_set_threads(int count);

/* These two take a list in the syntax of LATEBIND_BLAS, and that variable does not outrank it. */

/* Gives another provider's table and report, and changes nothing else. Either output may be null.
 */
LATEBIND_PUBLIC latebind_error latebind_blas_open(const char* selection,
                                                  const latebind_blas_table** table,
                                                  const latebind_report** report);

/* Sends later calls to another provider. Calls in flight, and tables that were handed out, stay
 * with theirs. After an error the present provider goes on serving. */
LATEBIND_PUBLIC latebind_error latebind_blas_switch(const char* selection);

#ifdef __cplusplus
}

namespace latebind {
inline const latebind_blas_table& blas_table() noexcept { return *latebind_get_blas_table(); }
}  // namespace latebind
#endif

#endif
