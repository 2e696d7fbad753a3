/* A drop-in cublas_v2.h: the API with handles. */
#pragma GCC system_header /* for #include_next */
#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include_next(<cublas_v2.h>)
#  include "latebind/cublas_labels.h"
/* The toolkit has its own, which must follow the labels. */
#  include_next <cublas_v2.h>
#  pragma pop_macro("CUBLASWINAPI")
#elif !defined(LATEBIND_CUBLAS_V2_H)
#  define LATEBIND_CUBLAS_V2_H

#  ifdef LATEBIND_CUBLAS_H
#    error "cublas.h and cublas_v2.h give the same names to different functions: include only one"
#  endif
#  define CUBLAS_V2_H_

#  include "cublas_api.h"
#  include "latebind/generated/cublas_macros.h"

#endif
