/* The CUDA driver, opened at run time, so that the checks build with no toolkit. */
#ifndef TESTS_GPU_DRIVER_H
#define TESTS_GPU_DRIVER_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { exit_skipped = 77 };

#define REQUIRE(condition, ...) \
  ((condition) ? (void)0 : (printf(__VA_ARGS__), puts(""), exit(EXIT_FAILURE)))

/* Every argument that the checks pass is an integer or an address. */
typedef int (*DriverFunction)(size_t, size_t, size_t, size_t);

static inline int call_driver(const char* name, const size_t* arguments) {
  enum { not_found = 500 };
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const DriverFunction function = driver != NULL ? (DriverFunction)dlsym(driver, name) : NULL;
  if (function == NULL) return not_found;
  return function(arguments[0], arguments[1], arguments[2], arguments[3]);
}

static inline void require_success(const char* name, int code) {
  REQUIRE(code == 0, "%s returns %d", name, code);
}

#define WORDS(a, b, c, d, ...) \
  (const size_t[]) { (size_t)(a), (size_t)(b), (size_t)(c), (size_t)(d) }

/* TRY gives the driver's code, and CUDA ends the program unless that is success. */
#define TRY(name, ...) call_driver(#name, WORDS(__VA_ARGS__, 0, 0, 0, 0))
#define CUDA(name, ...) require_success(#name, TRY(name, __VA_ARGS__))

static inline int count_gpus(void) {
  int count = 0;
  return TRY(cuInit, 0) == 0 && TRY(cuDeviceGetCount, &count) == 0 ? count : 0;
}

/* As cudaSetDevice. */
static inline void select_gpu(int ordinal) {
  int device = 0;
  void* context = NULL;
  CUDA(cuDeviceGet, &device, ordinal);
  CUDA(cuDevicePrimaryCtxRetain, &context, device);
  CUDA(cuCtxSetCurrent, context);
}

#endif
