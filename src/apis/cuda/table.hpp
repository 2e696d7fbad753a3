#pragma once

#include <cstddef>

struct latebind_cuda_table {
#include "latebind/generated/cuda_members.h"
};

namespace latebind::detail::cuda {

inline constexpr int success = 0;

// Binds the driver. A function that it lacks returns an error.
const latebind_cuda_table& driver_table();

}  // namespace latebind::detail::cuda
