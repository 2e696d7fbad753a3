/* Does for the toolkit's own cuBLAS headers what LATEBIND_LABEL does for ours. The forwarders serve
 * instead, for one more jump, if those headers came first or under nvcc, which cannot rename a
 * function that has overloads. */
#if !defined(LATEBIND_CUBLAS_LABELS_H) && !defined(LATEBIND_NO_ASM_LABELS) && \
    !defined(CUBLAS_API_H_) && !defined(__NVCC__)
#  define LATEBIND_CUBLAS_LABELS_H
#  include "latebind/generated/cublas_renames.h"
#endif

/* The toolkit puts this macro in each declaration, for Windows. Whoever includes this file pops it.
 */
#ifndef CUBLASWINAPI
#  define CUBLASWINAPI
#endif
#pragma push_macro("CUBLASWINAPI")
#if defined(LATEBIND_CUBLAS_LABELS_H) && __has_attribute(noplt)
#  undef CUBLASWINAPI
#  define CUBLASWINAPI __attribute__((noplt))
#endif
