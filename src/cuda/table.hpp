#pragma once

#include <cstddef>

namespace latebind::detail::cuda {

struct Table {
#include "latebind/generated/cuda_members.h"
};

inline constexpr int success = 0;

// Binds the driver. A function that it lacks returns an error.
const Table& driver_table();

}  // namespace latebind::detail::cuda
