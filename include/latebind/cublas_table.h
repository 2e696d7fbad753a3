/* cuBLAS, cuBLASLt and cuBLASXt as one table of function pointers. It uses the types of whichever
 * cublasLt.h the program sees, the vendor's or ours. Members have the real symbols' names, such as
 * cublasSgemm_v2; those of cublas.h start with legacy_. */
#ifndef LATEBIND_CUBLAS_TABLE_H
#define LATEBIND_CUBLAS_TABLE_H

#include "latebind/latebind.h"

#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include(<cublasLt.h>)
#  include <cublasLt.h>
#else
#  include "latebind/cublas_lt_types.h"
#endif

/* The vendor's cublasLt.h lacks these, at least in C. */
struct __half;        /* NOLINT(bugprone-reserved-identifier) */
struct __nv_bfloat16; /* NOLINT(bugprone-reserved-identifier) */
struct cublasXtContext;

#ifdef __cplusplus
extern "C" {
#endif

typedef struct latebind_cublas_table {
#include "latebind/generated/cublas_members.h"
} latebind_cublas_table;

/* Loads cuBLAS. No member is null: one that nothing serves returns an error. */
LATEBIND_PUBLIC const latebind_cublas_table* latebind_get_cublas_table(void);

#ifdef __cplusplus
}

namespace latebind {
inline const latebind_cublas_table& cublas_table() noexcept { return *latebind_get_cublas_table(); }
}  // namespace latebind
#endif

#endif
