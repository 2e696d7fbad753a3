#pragma once

#include <array>

#include "latebind/compat/nccl/nccl.h"

namespace latebind::detail::nccl {

inline const char* plain_text(ncclResult_t result) {
  static constexpr std::array<const char*, ncclNumResults> texts = {
      "no error",         "CUDA error",    "system error", "internal error",
      "invalid argument", "invalid usage", "remote error", "operation in progress",
      "timed out"};
  return static_cast<size_t>(result) < texts.size() ? texts[result] : "unknown result code";
}

}  // namespace latebind::detail::nccl
