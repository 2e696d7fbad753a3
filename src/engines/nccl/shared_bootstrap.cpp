// Ranks on one machine bootstrap by claiming their members of a shared segment.
#include "engines/nccl/segment.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

using namespace std::chrono_literals;

class SharedBootstrap final : public Bootstrap {
 public:
  SharedBootstrap(const Identity& identity, int size)
      : rendezvous_(std::in_place, concat("latebind-nccl-", identity.token)), size_(size) {
    require(size <= Segment::max_ranks, ncclInvalidArgument, "the built-in NCCL takes at most ",
            Segment::max_ranks, " ranks on one machine");
  }

  void enter(int rank, int size, uint64_t gpu) override { entering_.emplace_back(rank, size, gpu); }

  bool poll() override {
    if (!segment_) {
      Descriptor file = rendezvous_->try_get_file();
      if (!file) return false;
      segment_ = std::make_shared<Segment>(std::move(file), size_);
    }
    claim_ranks();
    if (rendezvous_) rendezvous_->serve_clients(segment_->file());
    // Read first: once all have joined, a failure belongs to the calls that follow.
    const auto failure = segment_->failure();
    // Whoever has died after that had joined, and is missed by the first call that needs it.
    if (!is_refused_ && is_full()) {
      rendezvous_.reset();
      return true;
    }
    fail_on_lost_ranks();
    if (!failure) return false;
    // The server stays a while, so that late ranks learn of the failure.
    if (!closing_time_) closing_time_ = Clock::now() + 2s;
    if (rendezvous_ && rendezvous_->is_server() && Clock::now() < *closing_time_) return false;
    throw Error(*failure);
  }

  void give_up(const Error& error) override {
    if (segment_ && !is_full()) segment_->fail(error);
  }

  [[nodiscard]] std::string name_missing() const override {
    std::vector<int> missing;
    for (int rank = 0; segment_ && rank < size_; ++rank) {
      const auto& presence = segment_->header().members[rank].presence;
      if (presence == Segment::Presence::awaited) missing.push_back(rank);
    }
    return name_ranks(missing);
  }

  [[nodiscard]] std::vector<uint64_t> gpus() const override {
    std::vector<uint64_t> all(size_);
    for (int rank = 0; rank < size_; ++rank) all[rank] = segment_->header().members[rank].gpu;
    return all;
  }

  std::unique_ptr<Transport> connect(int rank) override { return connect_through(segment_, rank); }
  [[nodiscard]] uint64_t serial_number() const override { return segment_->header().serial_number; }

 private:
  [[nodiscard]] bool is_full() const { return segment_->header().arrived == size_; }

  void claim_ranks() {
    for (const auto& [rank, size, gpu] : std::exchange(entering_, {})) {
      const int agreed = segment_->header().size;
      if (size == agreed && size == size_ && segment_->claim(rank, gpu)) continue;
      is_refused_ = true;
      segment_->fail(size == agreed ? rank_taken(rank) : disagreement_on_size(rank, size, agreed));
    }
  }

  void fail_on_lost_ranks() {
    for (int rank = 0; rank < size_; ++rank) {
      const Liveness liveness = segment_->liveness_of(rank);
      if (liveness == Liveness::alive) continue;
      give_up({ncclRemoteError, concat(describe(rank, liveness), " before all had joined")});
    }
  }

  std::optional<Rendezvous> rendezvous_;
  int size_;
  std::vector<std::tuple<int, int, uint64_t>> entering_;
  std::shared_ptr<Segment> segment_;
  bool is_refused_ = false;
  std::optional<Clock::time_point> closing_time_;
};

}  // namespace

std::unique_ptr<Bootstrap> bootstrap_in_shared_memory(const Identity& identity, int size) {
  return std::make_unique<SharedBootstrap>(identity, size);
}

}  // namespace latebind::detail::nccl::builtin
