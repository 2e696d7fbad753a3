/* A drop-in cublasLt.h: products with descriptors. */
#pragma GCC system_header /* for #include_next */
#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include_next(<cublasLt.h>)
#  include "latebind/cublas_labels.h"
/* The toolkit has its own, which must follow the labels. */
#  include_next <cublasLt.h>
#  pragma pop_macro("CUBLASWINAPI")
#elif !defined(LATEBIND_CUBLAS_LT_H)
#  define LATEBIND_CUBLAS_LT_H

#  include "cublas_api.h"
#  include "latebind/cublas_lt_types.h"

#  ifdef __cplusplus
extern "C" {
#  endif
#  include "latebind/generated/cublas_lt_prototypes.h"
#  ifdef __cplusplus
}
#  endif

/* These prepare a descriptor in memory that the caller owns. */
static inline cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t own, cudaDataType type,
                                                      uint64_t rows, uint64_t columns, int64_t ld) {
  return cublasLtMatrixLayoutInit_internal(own, sizeof(*own), type, rows, columns, ld);
}
static inline cublasStatus_t cublasLtGroupedMatrixLayoutInit(cublasLtMatrixLayout_t own,
                                                             cudaDataType type, int groups,
                                                             const void* rows, const void* columns,
                                                             const void* lds) {
  return cublasLtGroupedMatrixLayoutInit_internal(own, sizeof(*own), type, groups, rows, columns,
                                                  lds);
}
static inline cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t own,
                                                    cublasComputeType_t compute_type,
                                                    cudaDataType scale_type) {
  return cublasLtMatmulDescInit_internal(own, sizeof(*own), compute_type, scale_type);
}
static inline cublasStatus_t cublasLtMatrixTransformDescInit(cublasLtMatrixTransformDesc_t own,
                                                             cudaDataType scale_type) {
  return cublasLtMatrixTransformDescInit_internal(own, sizeof(*own), scale_type);
}
static inline cublasStatus_t cublasLtEmulationDescInit(cublasLtEmulationDesc_t own) {
  return cublasLtEmulationDescInit_internal(own, sizeof(*own));
}
static inline cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t own) {
  return cublasLtMatmulPreferenceInit_internal(own, sizeof(*own));
}

#endif
