/* Programs count on nccl.h and cublas_v2.h for the CUDA headers, so those are included wherever
 * they exist. Elsewhere this has the handles that both need. */
#ifndef LATEBIND_CUDA_TYPES_H
#define LATEBIND_CUDA_TYPES_H

#if !defined(LATEBIND_NO_CUDA_HEADERS) && __has_include(<cuda_runtime.h>)
#  include <cuda_runtime.h>
#  if defined(__cplusplus) && __has_include(<cuda_fp16.h>)
#    include <cuda_fp16.h>
#  endif
#  if defined(__cplusplus) && __has_include(<cuda_bf16.h>)
#    include <cuda_bf16.h>
#  endif
#  if defined(__cplusplus) && __has_include(<cuda_fp8.h>)
#    include <cuda_fp8.h>
#  endif
#elif !defined(CUDART_VERSION)
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
#endif

#endif
