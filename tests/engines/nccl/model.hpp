// NCCL's arithmetic as plain serial code, which shares nothing with the engine's.
#pragma once

#include <nccl.h>
#include <random>
#include <vector>

namespace model {

using Bytes = std::vector<unsigned char>;

size_t size_of(ncclDataType_t type);
Bytes random_elements(ncclDataType_t type, size_t count, uint64_t seed);

// In the order of the ranks.
Bytes reduce(ncclDataType_t type, ncclRedOp_t op, const std::vector<Bytes>& ranks);

// Of a floating-point type below 32 bits. Ties go to even.
float decode(ncclDataType_t type, unsigned bits);
unsigned encode(ncclDataType_t type, float value);

}  // namespace model
