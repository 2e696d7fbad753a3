#pragma once

#include <span>

#include "engines/nccl/call.hpp"

namespace latebind::detail::nccl::builtin {

// Combines the inputs in their order, so that a result never depends on timing. A narrow float is
// rounded once, at the end. `output` may be one of the inputs.
void combine(const Call& call, std::span<const void* const> inputs, void* output, size_t count);

// `scalar` has the elements' type.
void multiply(uint8_t datatype, const void* input, const void* scalar, void* output, size_t count);

}  // namespace latebind::detail::nccl::builtin
