/* A drop-in cublas.h: the first API, which has no handles. */
#pragma GCC system_header /* for #include_next */
#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include_next(<cublas.h>)
#  include "latebind/cublas_labels.h"
/* The toolkit has its own, which must follow the labels. */
#  include_next <cublas.h>
#  pragma pop_macro("CUBLASWINAPI")
#elif !defined(LATEBIND_CUBLAS_H)
#  define LATEBIND_CUBLAS_H

#  ifdef LATEBIND_CUBLAS_V2_H
#    error "cublas.h and cublas_v2.h give the same names to different functions: include only one"
#  endif

#  include "cublas_api.h"

typedef cublasStatus_t cublasStatus;

#  ifdef __cplusplus
extern "C" {
#  endif
#  include "latebind/generated/cublas_legacy_prototypes.h"
#  ifdef __cplusplus
}
#  endif

#endif
