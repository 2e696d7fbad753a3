/* A drop-in cublasXt.h: products over several GPUs. */
#pragma GCC system_header /* for #include_next */
#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include_next(<cublasXt.h>)
#  include "latebind/cublas_labels.h"
/* The toolkit has its own, which must follow the labels. */
#  include_next <cublasXt.h>
#  pragma pop_macro("CUBLASWINAPI")
#elif !defined(LATEBIND_CUBLAS_XT_H)
#  define LATEBIND_CUBLAS_XT_H

#  include "cublas_v2.h"

typedef struct cublasXtContext* cublasXtHandle_t;

/* clang-format off */
typedef enum { CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED } cublasXtPinnedMemMode_t;
typedef enum {
  CUBLASXT_FLOAT, CUBLASXT_DOUBLE, CUBLASXT_COMPLEX, CUBLASXT_DOUBLECOMPLEX
} cublasXtOpType_t;
typedef enum {
  CUBLASXT_GEMM, CUBLASXT_SYRK, CUBLASXT_HERK, CUBLASXT_SYMM, CUBLASXT_HEMM, CUBLASXT_TRSM,
  CUBLASXT_SYR2K, CUBLASXT_HER2K, CUBLASXT_SPMM, CUBLASXT_SYRKX, CUBLASXT_HERKX, CUBLASXT_TRMM,
  CUBLASXT_ROUTINE_MAX
} cublasXtBlasOp_t;
/* clang-format on */

#  ifdef __cplusplus
extern "C" {
#  endif
#  include "latebind/generated/cublas_xt_prototypes.h"
#  ifdef __cplusplus
}
#  endif

#endif
