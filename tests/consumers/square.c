/* Squares a matrix with cuBLAS if that works, and else with BLAS. With an argument it never calls
 * cuBLAS. It ends by saying whether cuBLAS is loaded. */
#include <cblas.h>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <latebind/cublas_table.h>
#include <stdio.h>

typedef cublasStatus_t(CUBLASWINAPI* Getter)(libraryPropertyType_t, int*);

#ifdef __cplusplus
/* Neither the function nor its inline overload may take the other's symbol. */
template <class Precision>
int multiply_nothing(Precision precision) {
  const cudaDataType type = CUDA_R_32F;
  return cublasGemmEx(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, 0, 0, 0, nullptr, nullptr, type, 1,
                      nullptr, type, 1, nullptr, nullptr, type, 1, precision, CUBLAS_GEMM_DEFAULT);
}
#endif

int main(int argc, char** argv) {
  const float a[] = {1, 2, 3, 4};
  float square[4] = {0};
  (void)argv;
  if (argc == 1) {
    cublasHandle_t handle = NULL;
    int major = 0;
    const Getter get = cublasGetProperty;
    get(MAJOR_VERSION, &major);
    printf("available %d, version %d and %d\n", latebind_available(latebind_cublas()), major,
           (int)(cublasLtGetVersion() / 10000));
    if (latebind_available(latebind_cublas())) return cublasCreate(&handle);
#ifdef __cplusplus
    if (multiply_nothing(CUDA_R_32F) != 1 || multiply_nothing(CUBLAS_COMPUTE_32F) != 1) return 1;
#endif
  }
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, square, 2);
  printf("%g %g %g %g\n", square[0], square[1], square[2], square[3]);
  for (int i = 0; i < 2; ++i) {
    if (dlopen(i ? "libcublasLt.so.12" : "libcublasLt.so.13", RTLD_LAZY | RTLD_NOLOAD))
      puts("loaded");
  }
  return 0;
}
