// A CUDA runtime on host memory. Work is done when it is queued, so every stream is always idle.
#pragma once

#include "intercept.hpp"

namespace latebind::detail::stubs {

enum CudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999
};

// Keeps a failure for cudaGetLastError, and returns it.
int set_last_error(int code);

struct Stub {
  struct Table {
#include "cudart_members.h"
  };
  using Code = int;

  static const Table& table();

  template <class Result, class... Values>
  static Result fail(size_t, const Decision& decision, Result (*function)(Values...),
                     Values... values) {
    if constexpr (std::is_same_v<Result, Code>) {
      log(Level::warn, decision.reason);
      return set_last_error(decision.failure);
    }
    return function(values...);
  }
};

// ---- For the files that make up the table ----

inline void require(bool holds, CudaError otherwise = cudaErrorInvalidValue) {
  if (!holds) throw CudaError(otherwise);
}

template <class Value>
Value& given(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

int current_device();
// As on a GPU, a kernel that failed fails every later call.
void require_no_launch();

// `function` may leave out the last arguments, such as flags that mean nothing here.
template <auto function>
struct Entry;

template <class... Parameters, void (*function)(Parameters...)>
struct Entry<function> {
  template <class... Ignored>
  static int call(Parameters... arguments, Ignored...) {
    try {
      require_no_launch();
      function(arguments...);
      return cudaSuccess;
    } catch (const CudaError& code) {
      return set_last_error(code);
    } catch (const std::bad_alloc&) {
      return set_last_error(cudaErrorMemoryAllocation);
    }
  }
};

void add_memory(Stub::Table& table);
void add_streams(Stub::Table& table);
void require_stream(void* stream);

}  // namespace latebind::detail::stubs
