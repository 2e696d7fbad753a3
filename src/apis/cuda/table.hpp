#pragma once

#include <cstddef>

struct latebind_cuda_table {
#include "latebind/generated/cuda_members.h"
};

namespace latebind::detail::cuda {

// The values of CUresult that latebind tells apart.
enum Code {
  success = 0,
  invalid_value = 1,
  not_initialized = 3,
  stub_library = 34,
  no_device = 100,
  invalid_context = 201,
  not_found = 500,
  context_is_destroyed = 709,
  capture_unsupported = 900,
  capture_implicit = 906
};

// A thread may have no context, or one that is not started: cudaSetDevice leaves it so before
// CUDA 12, and cudaDeviceReset does in every release.
inline bool lacks_context(int code) {
  return code == invalid_context || code == context_is_destroyed;
}

// Binds the driver. A function that it lacks returns an error.
const latebind_cuda_table& driver_table();

}  // namespace latebind::detail::cuda
