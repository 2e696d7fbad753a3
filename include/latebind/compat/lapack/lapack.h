/* A drop-in lapack.h: LAPACK 3.11's Fortran routines with 32-bit integers. LAPACK_dgetrs(...)
 * supplies the hidden lengths that dgetrs_ ends with. */
#ifndef LATEBIND_LAPACK_H
#define LATEBIND_LAPACK_H
#define LAPACK_H

#include <inttypes.h>
#include <stdlib.h>

#include "latebind/linkage.h"

#ifdef LAPACK_ILP64
#  error "latebind's LAPACK has 32-bit integers: do not define LAPACK_ILP64"
#endif

#ifndef lapack_int
#  define lapack_int int32_t
#endif
#ifndef lapack_logical
#  define lapack_logical lapack_int
#endif
#define LAPACK_IFMT PRId32
#define LAPACK_FORTRAN_STRLEN_END
#define LAPACK_GLOBAL(lower_case, upper_case) lower_case##_

/* A program may define the two complex types itself, or choose them by macro. */
#if defined(LAPACK_COMPLEX_CUSTOM) || defined(lapack_complex_float)
#elif defined(LAPACK_COMPLEX_STRUCTURE) && defined(HAVE_LAPACK_CONFIG_H)
#  include "latebind/complex_types.h"
#  define lapack_complex_float latebind_complex_float
#  define lapack_complex_double latebind_complex_double
#  define lapack_complex_float_real(z) ((z).real)
#  define lapack_complex_float_imag(z) ((z).imag)
#elif defined(LAPACK_COMPLEX_CPP) && defined(HAVE_LAPACK_CONFIG_H)
#  include <complex>
#  define lapack_complex_float std::complex<float>
#  define lapack_complex_double std::complex<double>
#  define lapack_complex_float_real(z) ((z).real())
#  define lapack_complex_float_imag(z) ((z).imag())
#else
#  ifdef __cplusplus
#    include <complex>
#  else
#    include <complex.h>
#  endif
#  define lapack_complex_float float _Complex
#  define lapack_complex_double double _Complex
#  define lapack_complex_float_real(z) (__real__(z))
#  define lapack_complex_float_imag(z) (__imag__(z))
#endif
#if defined(lapack_complex_float_real) && !defined(lapack_complex_double_real)
#  define lapack_complex_double_real lapack_complex_float_real
#  define lapack_complex_double_imag lapack_complex_float_imag
#endif

/* Clang calls _Complex an extension of C++, and std::complex unfit for a C function. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

typedef float lapack_float_return;

/* These choose the eigenvalues that a Schur form puts first. */
typedef int (*LAPACK_S_SELECT2)(const float*, const float*);
typedef int (*LAPACK_S_SELECT3)(const float*, const float*, const float*);
typedef int (*LAPACK_D_SELECT2)(const double*, const double*);
typedef int (*LAPACK_D_SELECT3)(const double*, const double*, const double*);
typedef int (*LAPACK_C_SELECT1)(const lapack_complex_float*);
typedef int (*LAPACK_C_SELECT2)(const lapack_complex_float*, const lapack_complex_float*);
typedef int (*LAPACK_Z_SELECT1)(const lapack_complex_double*);
typedef int (*LAPACK_Z_SELECT2)(const lapack_complex_double*, const lapack_complex_double*);

#include "latebind/generated/lapack_macros.h"
#include "latebind/generated/lapack_prototypes.h"

/* BLAS serves this. Netlib's header gives it both pairs of lengths, and neither is read. */
int lsame_(const char* a, const char* b, int a_length, int b_length, size_t, size_t)
    LATEBIND_LABEL(lsame_);
#define LAPACK_lsame_base lsame_
#define LAPACK_lsame(...) lsame_(__VA_ARGS__, 1, 1)

#ifdef __cplusplus
}
#endif

#endif
