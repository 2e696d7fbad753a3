/* A drop-in cublas_api.h: what the other four headers share. */
#pragma GCC system_header /* for #include_next */
#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include_next(<cublas_api.h>)
#  include "latebind/cublas_labels.h"
/* The toolkit has its own, which must follow the labels. */
#  include_next <cublas_api.h>
#  pragma pop_macro("CUBLASWINAPI")
#elif !defined(LATEBIND_CUBLAS_API_H)
#  define LATEBIND_CUBLAS_API_H

#  include "latebind/cublas_types.h"
#  include "latebind/linkage.h"

#  ifndef CUBLASWINAPI
#    define CUBLASWINAPI
#  endif

/* Build systems read these as text. */
/* clang-format off */
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 3
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VER_BUILD 0
#define CUBLAS_VERSION 130300
/* clang-format on */

#  ifdef __cplusplus
extern "C" {
#  endif
#  include "latebind/generated/cublas_prototypes.h"
#  ifdef __cplusplus
}
#  endif

/* C++ may give a product's precision as a data type, and the handle's math mode does the rest. */
#  ifdef __cplusplus
inline cublasStatus_t cublasMigrateComputeType(cublasHandle_t handle, cudaDataType precision,
                                               cublasComputeType_t* type) {
  cublasMath_t mode{};
  if (const cublasStatus_t error = cublasGetMathMode(handle, &mode)) return error;
  const int plain = precision == CUDA_R_16F                              ? CUBLAS_COMPUTE_16F
                    : precision == CUDA_R_32F || precision == CUDA_C_32F ? CUBLAS_COMPUTE_32F
                    : precision == CUDA_R_64F || precision == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                    : precision == CUDA_R_32I                            ? CUBLAS_COMPUTE_32I
                                                                         : 0;
  if (plain == 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  /* Each pedantic type follows its plain one. The mode's upper bits are flags. */
  *type = static_cast<cublasComputeType_t>(mode % 16 == CUBLAS_PEDANTIC_MATH ? plain + 1 : plain);
  return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                                   cublasOperation_t transb, int m, int n, int k, const void* alpha,
                                   const void* a, cudaDataType a_type, int lda, const void* b,
                                   cudaDataType b_type, int ldb, const void* beta, void* c,
                                   cudaDataType c_type, int ldc, cudaDataType precision,
                                   cublasGemmAlgo_t algo) {
  cublasComputeType_t type{};
  if (const cublasStatus_t error = cublasMigrateComputeType(handle, precision, &type)) return error;
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                      c, c_type, ldc, type, algo);
}

inline cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void* alpha, const void* const* a,
                                          cudaDataType a_type, int lda, const void* const* b,
                                          cudaDataType b_type, int ldb, const void* beta,
                                          void* const* c, cudaDataType c_type, int ldc, int batch,
                                          cudaDataType precision, cublasGemmAlgo_t algo) {
  cublasComputeType_t type{};
  if (const cublasStatus_t error = cublasMigrateComputeType(handle, precision, &type)) return error;
  return cublasGemmBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb,
                             beta, c, c_type, ldc, batch, type, algo);
}

inline cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int lda, long long stride_a,
    const void* b, cudaDataType b_type, int ldb, long long stride_b, const void* beta, void* c,
    cudaDataType c_type, int ldc, long long stride_c, int batch, cudaDataType precision,
    cublasGemmAlgo_t algo) {
  cublasComputeType_t type{};
  if (const cublasStatus_t error = cublasMigrateComputeType(handle, precision, &type)) return error;
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda,
                                    stride_a, b, b_type, ldb, stride_b, beta, c, c_type, ldc,
                                    stride_c, batch, type, algo);
}
#  endif

#endif
