// What ranks must agree on. Every message carries it.
#pragma once

#include <cstdint>
#include <string>

#include "engines/nccl/datatypes.hpp"

namespace latebind::detail::nccl::builtin {

enum class Kind : uint16_t {
  broadcast,
  reduce,
  all_reduce,
  reduce_scatter,
  all_gather,
  all_to_all,
  gather,
  scatter,
  split,
  send,
  receive
};

// Stands for every reduction that the program made, since each rank has its own scalar.
inline constexpr uint8_t premultiplied_sum = ncclNumOps;
inline constexpr uint8_t no_op = ncclNumOps + 1;
inline constexpr int32_t no_rank = -1;

struct Call {
  uint64_t count;
  // The root, or the peer of a send or a receive.
  int32_t rank;
  Kind kind;
  uint8_t datatype;
  uint8_t op;

  bool operator==(const Call&) const = default;
  [[nodiscard]] bool is_collective() const { return kind < Kind::send; }
  [[nodiscard]] bool reduces() const { return op != no_op; }
};

// "ncclReduce(count 8, float32, sum, root 0)"
std::string describe(const Call& call);

}  // namespace latebind::detail::nccl::builtin
