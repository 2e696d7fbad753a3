// Device memory. Each of these starts the driver if the program has not. None needs the thread to
// have a current context, or changes it.
#pragma once

#include <cstddef>

namespace latebind::detail::cuda {

// As cudaMalloc, cudaFree and cudaMemcpy. False on failure.
bool allocate(void** memory, size_t bytes);
bool release(void* memory);
bool copy(void* to, const void* from, size_t bytes);

}  // namespace latebind::detail::cuda
