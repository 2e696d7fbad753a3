#pragma once

#include <array>

#include "latebind/compat/nccl/nccl.h"

namespace latebind::detail::nccl {

constexpr bool is_datatype(ncclDataType_t datatype) {
  return static_cast<unsigned>(datatype) < ncclNumTypes;
}

constexpr size_t size_of(int datatype) {
  return std::array<uint8_t, ncclNumTypes>{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1}[datatype];
}

}  // namespace latebind::detail::nccl
