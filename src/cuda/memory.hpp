// The program's own use of the CUDA driver. None of this loads or starts one.
#pragma once

#include <cstddef>

namespace latebind::detail::cuda {

enum class Place { plain, pinned, device };

Place place_of(const void* address);
bool has_context();
// This thread's, by the driver or by the runtime's stub; 0 if there is neither.
int current_device();

// The driver's code for it.
inline constexpr int stream_is_capturing = 900;

// These return the driver's code, once the stream has drained. `near` is memory that the driver
// knows, whose device's context is used.
int wait_for(void* stream, const void* near);
int copy_on(void* stream, const void* near, void* to, const void* from, size_t bytes);

}  // namespace latebind::detail::cuda
