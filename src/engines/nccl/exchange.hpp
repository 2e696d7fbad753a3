// One pass of messages between this rank and its peers, in rounds. In a collective, each rank sends
// each peer at least the call, so all of them see a disagreement, before any writes a result.
#pragma once

#include <algorithm>
#include <span>

#include "engines/nccl/communicator.hpp"

namespace latebind::detail::nccl::builtin {

// Which part of a buffer goes to, or comes from, each rank.
template <class Byte>
struct Blocks {
  // The same bytes for every rank, or only for one.
  static Blocks whole(Byte* start, size_t bytes, int only = no_rank) {
    return {start, bytes, 0, bytes, only};
  }
  // One after the other, as far as `total` reaches.
  static Blocks each(Byte* start, size_t bytes, size_t total) {
    return {start, bytes, bytes, total, no_rank};
  }

  [[nodiscard]] std::span<Byte> of(int rank) const {
    if (only != no_rank && rank != only) return {};
    const size_t offset = std::min(rank * stride, total);
    return {start + offset, std::min(bytes, total - offset)};
  }

  Byte* start = nullptr;
  size_t bytes = 0;
  size_t stride = 0;
  size_t total = 0;
  int only = no_rank;
};

class Exchange {
 public:
  // If it `reduces`, every rank's block is combined into `in`, which is the same for all.
  Exchange(Communicator& comm, const Call& call, Blocks<const char> out, Blocks<char> in,
           bool reduces);

  // Whether anything moved.
  bool advance();
  [[nodiscard]] bool is_done() const;

  // The peers that it is waiting for.
  [[nodiscard]] std::vector<int> awaited() const;
  // One of them that has not made the matching call, or no_rank.
  [[nodiscard]] int straggler() const;

 private:
  // Of the peers that have a message in this round: is `test(route)` true of all?
  bool all_peers(const auto& blocks, size_t round, const auto& test) const;
  template <class Byte>
  [[nodiscard]] std::span<Byte> piece(const Blocks<Byte>& blocks, int rank, size_t round) const;
  [[nodiscard]] bool can_receive() const;
  bool send_round();
  bool receive_round();
  void require_agreement(int peer, const Call& theirs) const;

  Communicator& comm_;
  Transport& transport_;
  Call call_;
  Blocks<const char> out_;
  Blocks<char> in_;
  bool reduces_;
  size_t sends_, receives_;
  size_t sent_ = 0;
  size_t received_ = 0;
};

}  // namespace latebind::detail::nccl::builtin
