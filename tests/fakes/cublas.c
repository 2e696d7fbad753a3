/* The least of a cuBLAS, or with -DLT of a cuBLASLt. -DMAJOR and -DMINOR set its version. */
#ifndef MAJOR
#  define MAJOR 13
#endif
#ifndef MINOR
#  define MINOR 0
#endif

int cublasLtGetProperty(int property, int* value);

/* The real cuBLASLt opens the driver as it loads, and 12.0 also opens NVRTC. */
#ifdef OPENS
#  include <dlfcn.h>
__attribute__((constructor)) static void open_library(void) { dlopen(OPENS, RTLD_NOW); }
#endif

#ifdef LT
int cublasLtGetProperty(int property, int* value) {
  const int version[] = {MAJOR, MINOR, 0};
  *value = version[property];
  return 0;
}
#else
/* As the real one does. */
int cublasGetProperty(int property, int* value) { return cublasLtGetProperty(property, value); }

int cublasCreate_v2(void** handle) {
  *handle = handle;
  return 0;
}

int cublasGetMathMode(void* handle, int* mode) {
  *mode = *(int*)handle;
  return 0;
}

#  ifndef PRODUCTS
/* Gives back the last two arguments, which come on the stack. */
int cublasGemmEx(void* handle, int transa, int transb, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const void* beta, int* c, int c_type, int ldc, int compute_type, int algo) {
  (void)handle, (void)transa, (void)transb, (void)m, (void)n, (void)k, (void)alpha, (void)a,
      (void)a_type, (void)lda;
  (void)b, (void)b_type, (void)ldb, (void)beta, (void)c_type, (void)ldc;
  c[0] = compute_type;
  c[1] = algo;
  return 0;
}
#  endif
#endif
