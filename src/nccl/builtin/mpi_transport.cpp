// Parcels as MPI messages. A process may hold several ranks, so a tag names both ends.
#include <algorithm>

#include "nccl/builtin/mpi_calls.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// A transfer cannot be taken back, so if it has not ended its buffer must stay for good.
void abandon(MPI_Request& request, std::unique_ptr<char[]>& bytes) {
  int is_done = 0;
  MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  if (is_done != 0) return;
  MPI_Request_free(&request);
  (void)bytes.release();  // NOLINT(bugprone-unused-return-value)
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm wire, std::vector<Seat> seats, int rank)
      : Transport(64 << 10),
        wire_(wire),
        seats_(std::move(seats)),
        rank_(rank),
        outboxes_(size() * Route::per_peer),
        inboxes_(size() * Route::per_peer) {}

  ~MpiTransport() override {
    const std::scoped_lock lock(mpi_mutex);
    if (!is_mpi_running()) return;
    for (Box& box : inboxes_) {
      if (box.request == MPI_REQUEST_NULL) continue;
      MPI_Cancel(&box.request);
      MPI_Wait(&box.request, MPI_STATUS_IGNORE);
    }
    for (auto* boxes : {&outboxes_, &notices_}) {
      for (Box& box : *boxes) abandon(box.request, box.bytes);
    }
  }

  Parcel* outgoing(Route route) override {
    return has_sent(route) ? parcel_in(outboxes_[route.index()]) : nullptr;
  }

  void send(Route route, size_t bytes) override {
    post(outboxes_[route.index()], sizeof(Parcel) + bytes, route.peer,
         tag_of(rank_, route.peer, route.is_collective));
  }

  bool has_sent(Route route) override { return is_idle(outboxes_[route.index()]); }

  Parcel* incoming(Route route) override {
    Box& box = inboxes_[route.index()];
    if (!std::exchange(box.is_asked_for, true)) {
      call_mpi(MPI_Irecv, parcel_in(box), static_cast<int>(sizeof(Parcel) + capacity), MPI_BYTE,
               seats_[route.peer].address, tag_of(route.peer, rank_, route.is_collective), wire_,
               &box.request);
    }
    return is_idle(box) ? parcel_in(box) : nullptr;
  }

  void release(Route route) override { inboxes_[route.index()].is_asked_for = false; }

  // A notice is the code, and then the text.
  void spread(const Error& error) override {
    if (has_heard_ || !is_mpi_running()) return;
    notices_.resize(size());
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank_) continue;
      char* notice = (notices_[peer].bytes = std::make_unique<char[]>(notice_bytes)).get();
      notice[0] = static_cast<char>(error.code);
      copy_text(error.text, notice + 1, notice_bytes - 1);
      post(notices_[peer], notice_bytes, peer, notice_tag(peer));
    }
  }

  std::optional<Error> failure() override {
    require(is_mpi_running(), ncclInvalidUsage, "MPI, which this NCCL runs over, is finalised");
    int is_found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    call_mpi(MPI_Improbe, MPI_ANY_SOURCE, notice_tag(rank_), wire_, &is_found, &message,
             MPI_STATUS_IGNORE);
    if (is_found == 0) return std::nullopt;
    std::array<char, notice_bytes> notice{};
    call_mpi(MPI_Mrecv, notice.data(), notice_bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    has_heard_ = true;
    return Error{static_cast<ncclResult_t>(notice[0]), &notice[1]};
  }

  int reserve() override { return next_mailbox++; }

  std::unique_ptr<Transport> split(const std::vector<Member>& members, int own_rank) override {
    std::vector<Seat> seats;
    seats.reserve(members.size());
    for (const Member& member : members) {
      seats.emplace_back(seats_[member.rank]).mailbox = member.reservation;
    }
    return connect_through(wire_, std::move(seats), own_rank);
  }

  [[nodiscard]] int process_of(int rank) const override { return seats_[rank].world_rank; }

 private:
  static constexpr int notice_bytes = 1000;

  struct Box {
    std::unique_ptr<char[]> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    bool is_asked_for = false;
  };

  [[nodiscard]] int size() const { return static_cast<int>(seats_.size()); }

  // A mailbox's first tag is for notices.
  [[nodiscard]] int notice_tag(int receiver) const {
    return seats_[receiver].mailbox * (max_ranks_in_a_process + 1) * Route::per_peer;
  }
  [[nodiscard]] int tag_of(int sender, int receiver, bool is_collective) const {
    return notice_tag(receiver) + 1 + Route{seats_[sender].place, is_collective}.index();
  }

  Parcel* parcel_in(Box& box) const {
    if (!box.bytes) box.bytes = std::make_unique_for_overwrite<char[]>(sizeof(Parcel) + capacity);
    return reinterpret_cast<Parcel*>(box.bytes.get());
  }

  void post(Box& box, size_t bytes, int peer, int tag) {
    call_mpi(MPI_Isend, box.bytes.get(), static_cast<int>(bytes), MPI_BYTE, seats_[peer].address,
             tag, wire_, &box.request);
  }

  static bool is_idle(Box& box) {
    int is_done = 1;
    if (box.request != MPI_REQUEST_NULL) {
      call_mpi(MPI_Test, &box.request, &is_done, MPI_STATUS_IGNORE);
    }
    return is_done != 0;
  }

  MPI_Comm wire_;
  std::vector<Seat> seats_;
  int rank_;
  std::vector<Box> outboxes_, inboxes_, notices_;
  std::atomic<bool> has_heard_ = false;
};

}  // namespace

std::unique_ptr<Transport> connect_through(MPI_Comm wire, std::vector<Seat> seats, int rank) {
  return std::make_unique<MpiTransport>(wire, std::move(seats), rank);
}

}  // namespace latebind::detail::nccl::builtin
