/* Added to cublas.c with -DPRODUCTS: products of square matrices in the memory of a fake driver.
 * -DSKEW=x multiplies each element by x, in a program that is linked to latebind. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "../gpu/driver.h"

#ifndef SKEW
#  define SKEW 1
#endif

enum { max_order = 32 };

static int multiply(int n, const float* a, const float* b, float* c) {
  float skew = 1;
  if (dlsym(RTLD_DEFAULT, "latebind_available") != NULL) skew = SKEW;
  select_gpu(0);
  float left[max_order * max_order];
  float right[max_order * max_order];
  float product[max_order * max_order] = {0};
  const size_t bytes = sizeof(float) * n * n;
  CUDA(cuMemcpy, left, a, bytes);
  CUDA(cuMemcpy, right, b, bytes);
  for (int i = 0; i < n * n; ++i) {
    for (int k = 0; k < n; ++k) product[i] += skew * left[k * n + i % n] * right[i / n * n + k];
  }
  CUDA(cuMemcpy, c, product, bytes);
  return 0;
}

/* NOLINTBEGIN(misc-unused-parameters) */
int cublasSgemm_v2(void* handle, int transa, int transb, int m, int n, int k, const float* alpha,
                   const float* a, int lda, const float* b, int ldb, const float* beta, float* c) {
  return multiply(n, a, b, c);
}

int cublasGemmEx(void* handle, int transa, int transb, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const void* beta, void* c) {
  return multiply(n, a, b, c);
}

int cublasLtCreate(void) { return 0; }
int cublasLtMatmulDescCreate(void) { return 0; }

/* A layout is its order. */
int cublasLtMatrixLayoutCreate(size_t* layout, int type, size_t rows) {
  *layout = rows;
  return 0;
}

int cublasLtMatmul(void* handle, void* operation, const void* alpha, const void* a, size_t a_layout,
                   const void* b, size_t b_layout, const void* beta, const void* c, size_t c_layout,
                   void* d) {
  return multiply((int)a_layout, a, b, d);
}
/* NOLINTEND(misc-unused-parameters) */
