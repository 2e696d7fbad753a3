/* Knows nothing of latebind. Checks one product by sgemm, cublasGemmEx and cublasLtMatmul, and
 * prints each exactly. Exits with 77 if there is no GPU. */
#include <cublasLt.h>
#include <cublas_v2.h>

#include "../gpu/driver.h"

enum { n = 32, count = n * n };
static float a[count];

static void verify(const char* function, cublasStatus_t status, float* on_device) {
  static const float zeros[count];
  float product[count];
  REQUIRE(status == CUBLAS_STATUS_SUCCESS, "%s returns %d", function, status);
  CUDA(cuMemcpy, product, on_device, sizeof(product));
  CUDA(cuMemcpy, on_device, zeros, sizeof(zeros));
  for (int i = 0; i < count; ++i) {
    double right = 0;
    for (int k = 0; k < n; ++k) right += (double)a[k * n + i % n] * a[i / n * n + k];
    REQUIRE(product[i] > 0.999 * right && product[i] < 1.001 * right,
            "%s: element %d is %g, and should be %g", function, i, product[i], right);
  }
  for (int i = 0; i < count; ++i) printf("%a\n", product[i]);
}

int main(void) {
  const float one = 1;
  const float zero = 0;
  const cudaDataType type = CUDA_R_32F;
  if (count_gpus() == 0) return exit_skipped;
  select_gpu(0);
  float* in = NULL;
  float* out = NULL;
  CUDA(cuMemAlloc_v2, &in, sizeof(a));
  CUDA(cuMemAlloc_v2, &out, sizeof(a));
  for (int i = 0; i < count; ++i) a[i] = 1 / (float)(i + 1);
  CUDA(cuMemcpy, in, a, sizeof(a));

  cublasHandle_t handle = NULL;
  cublasLtHandle_t light = NULL;
  cublasLtMatmulDesc_t operation = NULL;
  cublasLtMatrixLayout_t layout = NULL;
  require_success("cublasCreate", cublasCreate(&handle));
  require_success("cublasLtCreate", cublasLtCreate(&light));
  require_success("cublasLtMatmulDescCreate",
                  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, type));
  require_success("cublasLtMatrixLayoutCreate", cublasLtMatrixLayoutCreate(&layout, type, n, n, n));
  const cublasOperation_t plain = CUBLAS_OP_N;
  verify("cublasSgemm",
         cublasSgemm(handle, plain, plain, n, n, n, &one, in, n, in, n, &zero, out, n), out);
  verify("cublasGemmEx",
         cublasGemmEx(handle, plain, plain, n, n, n, &one, in, type, n, in, type, n, &zero, out,
                      type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
         out);
  verify("cublasLtMatmul",
         cublasLtMatmul(light, operation, &one, in, layout, in, layout, &zero, out, layout, out,
                        layout, NULL, NULL, 0, NULL),
         out);
  return 0;
}
