/* Knows nothing of latebind. Prints one product by sgemm, cublasGemmEx and cublasLtMatmul, exactly.
 * Exits with 77 if there is no GPU. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <stdio.h>

enum { n = 32, count = n * n };

static int print(cublasStatus_t status, float* product) {
  if (status != CUBLAS_STATUS_SUCCESS || cudaDeviceSynchronize() != cudaSuccess) return 0;
  for (int i = 0; i < count; ++i) {
    printf("%a ", product[i]);
    product[i] = 0;
  }
  return puts("") >= 0;
}

int main(void) {
  const float one = 1;
  const float zero = 0;
  const cudaDataType type = CUDA_R_32F;
  float* a = NULL;
  if (cudaMallocManaged((void**)&a, 2 * sizeof(float) * count, cudaMemAttachGlobal)) return 77;
  float* c = a + count;
  for (int i = 0; i < count; ++i) a[i] = 1 / (float)(i + 1);

  cublasHandle_t handle = NULL;
  cublasLtHandle_t light = NULL;
  cublasLtMatmulDesc_t operation = NULL;
  cublasLtMatrixLayout_t layout = NULL;
  if (cublasCreate(&handle) || cublasLtCreate(&light) ||
      cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, type) ||
      cublasLtMatrixLayoutCreate(&layout, type, n, n, n)) {
    return 1;
  }
  const cublasOperation_t plain = CUBLAS_OP_N;
  return !(print(cublasSgemm(handle, plain, plain, n, n, n, &one, a, n, a, n, &zero, c, n), c) &&
           print(cublasGemmEx(handle, plain, plain, n, n, n, &one, a, type, n, a, type, n, &zero, c,
                              type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                 c) &&
           print(cublasLtMatmul(light, operation, &one, a, layout, a, layout, &zero, c, layout, c,
                                layout, NULL, NULL, 0, NULL),
                 c));
}
