/* LAPACK and LAPACKE as a table of function pointers, with 32-bit integers. It declares none of
 * their names, so it goes with any lapack.h. A complex array is a void pointer and a character is
 * an int. Fortran routines end with one hidden length (1) for each character argument. */
#ifndef LATEBIND_LAPACK_TABLE_H
#define LATEBIND_LAPACK_TABLE_H

#include "latebind/complex_types.h"
#include "latebind/latebind.h"

/* What LAPACKE returns, and what `info` is set to, when nothing serves the call. */
#define LATEBIND_LAPACK_NOT_SERVED (-1020)

#ifdef __cplusplus
extern "C" {
#endif

typedef struct latebind_lapack_table {
#include "latebind/generated/lapack_members.h"
} latebind_lapack_table;

/* Loads LAPACK. No member is null: one that nothing serves fails as docs/lapack.md says. */
LATEBIND_PUBLIC const latebind_lapack_table* latebind_get_lapack_table(void);

#ifdef __cplusplus
}

namespace latebind {
inline const latebind_lapack_table& lapack_table() noexcept { return *latebind_get_lapack_table(); }
}  // namespace latebind
#endif

#endif
