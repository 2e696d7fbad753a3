// The transport over MPI. A process may hold several ranks, so a tag names both ends.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "engines/nccl/mpi_calls.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

constexpr int tags_per_mailbox = (max_ranks_in_a_process + 1) * Route::per_peer;

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm comm, std::vector<Endpoint> endpoints, int rank)
      : Transport(64 << 10),
        comm_(comm),
        endpoints_(std::move(endpoints)),
        rank_(rank),
        outboxes_(size() * Route::per_peer),
        inboxes_(size() * Route::per_peer) {}

  ~MpiTransport() override {
    // A transfer cannot be taken back, so if it has not ended its buffer must stay for good.
    const bool may_call = may_call_mpi();
    const auto close = [&](Box& box, bool is_inbox) {
      if (box.request == MPI_REQUEST_NULL) return;
      int is_done = 0;
      if (may_call) {
        const std::scoped_lock lock(mpi_mutex);
        if (is_inbox) {
          mpi().MPI_Cancel(&box.request);
          mpi().MPI_Wait(&box.request, MPI_STATUS_IGNORE);
        }
        mpi().MPI_Test(&box.request, &is_done, MPI_STATUS_IGNORE);
        if (is_done == 0) mpi().MPI_Request_free(&box.request);
      }
      if (is_done == 0) (void)box.bytes.release();  // NOLINT(bugprone-unused-return-value)
    };
    for (Box& box : inboxes_) close(box, true);
    for (Box& box : outboxes_) close(box, false);
    for (Box& box : notices_) close(box, false);
    for (auto& [token, shrinking] : shrinks_) {
      for (Box& box : shrinking.sent) close(box, false);
    }
  }

  Message* outgoing(Route route) override {
    return has_sent(route) ? message_in(outboxes_[route.index()]) : nullptr;
  }

  void send(Route route, size_t bytes) override {
    post(outboxes_[route.index()], sizeof(Message) + bytes, route.peer,
         tag_of(rank_, route.peer, route.is_collective));
  }

  bool has_sent(Route route) override { return is_idle(outboxes_[route.index()]); }

  Message* incoming(Route route) override {
    Box& box = inboxes_[route.index()];
    if (!std::exchange(box.is_asked_for, true)) {
      call_mpi(mpi().MPI_Irecv, message_in(box), static_cast<int>(sizeof(Message) + capacity),
               MPI_BYTE, endpoints_[route.peer].mpi_rank,
               tag_of(route.peer, rank_, route.is_collective), comm_, &box.request);
    }
    return is_idle(box) ? message_in(box) : nullptr;
  }

  void release(Route route) override { inboxes_[route.index()].is_asked_for = false; }

  // A notice is the code, and then the text.
  void broadcast_failure(const Error& error) override {
    if (has_peer_failed_ || !may_call_mpi()) return;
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
    require_mpi();
    std::array<char, notice_bytes> notice{};
    if (!take(notice_tag(rank_), notice.data(), notice_bytes)) return std::nullopt;
    has_peer_failed_ = true;
    return Error{static_cast<ncclResult_t>(notice[0]), &notice[1]};
  }

  int reserve() override { return reserve_mailbox(); }

  std::unique_ptr<Transport> split(const std::vector<Member>& members, int own_rank) override {
    std::vector<Endpoint> endpoints;
    endpoints.reserve(members.size());
    for (const Member& member : members) {
      endpoints.emplace_back(endpoints_[member.rank]).mailbox = member.reservation;
    }
    return connect_through(comm_, std::move(endpoints), own_rank);
  }

  // The communicator may have failed, so its routes cannot be used.
  std::unique_ptr<Transport> shrink(uint64_t token, const std::vector<int>& members,
                                    int own_rank) override {
    require_mpi();
    const std::scoped_lock lock(mpi_mutex);
    Shrinking& shrinking = shrinks_[token];
    if (shrinking.sent.empty()) {
      const Reservation own{token, {rank_, reserve()}};
      shrinking.sent.resize(members.size());
      for (auto box = shrinking.sent.begin(); const int peer : members) {
        box->bytes = std::make_unique<char[]>(sizeof(own));
        std::memcpy(box->bytes.get(), &own, sizeof(own));
        post(*box++, sizeof(own), peer, shrink_tag(peer));
      }
    }
    for (Reservation heard{}; take(shrink_tag(rank_), &heard, sizeof(heard));) {
      shrinks_[heard.token].members.push_back(heard.member);
    }
    if (shrinking.members.size() < members.size()) return nullptr;
    if (!std::ranges::all_of(shrinking.sent, is_idle)) return nullptr;
    std::ranges::sort(shrinking.members, {}, &Member::rank);
    return split(shrinks_.extract(token).mapped().members, own_rank);
  }

 private:
  static constexpr int notice_bytes = 1000;

  struct Box {
    std::unique_ptr<char[]> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    bool is_asked_for = false;
    uint8_t sends = 0;
  };

  struct Reservation {
    uint64_t token;
    Member member;
  };

  struct Shrinking {
    std::vector<Box> sent;
    std::vector<Member> members;
  };

  [[nodiscard]] int size() const { return static_cast<int>(endpoints_.size()); }

  // A mailbox's first tag is for notices, and its last for shrinking.
  [[nodiscard]] int notice_tag(int receiver) const {
    return endpoints_[receiver].mailbox * tags_per_mailbox;
  }
  [[nodiscard]] int shrink_tag(int receiver) const {
    return notice_tag(receiver) + tags_per_mailbox - 1;
  }
  [[nodiscard]] int tag_of(int sender, int receiver, bool is_collective) const {
    return notice_tag(receiver) + 1 + Route{endpoints_[sender].local_index, is_collective}.index();
  }

  Message* message_in(Box& box) const {
    if (!box.bytes) box.bytes = std::make_unique_for_overwrite<char[]>(sizeof(Message) + capacity);
    return reinterpret_cast<Message*>(box.bytes.get());
  }

  // Every 256th send waits for its receive. Otherwise the receiver's MPI would queue any number of
  // small messages, and search them all at each probe.
  void post(Box& box, size_t bytes, int peer, int tag) {
    call_mpi(++box.sends == 0 ? mpi().MPI_Issend : mpi().MPI_Isend, box.bytes.get(),
             static_cast<int>(bytes), MPI_BYTE, endpoints_[peer].mpi_rank, tag, comm_,
             &box.request);
  }

  // Receives a message from any rank, if one has come.
  bool take(int tag, void* buffer, int bytes) const {
    int is_found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    call_mpi(mpi().MPI_Improbe, MPI_ANY_SOURCE, tag, comm_, &is_found, &message, MPI_STATUS_IGNORE);
    if (is_found != 0)
      call_mpi(mpi().MPI_Mrecv, buffer, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    return is_found != 0;
  }

  static bool is_idle(Box& box) {
    int is_done = 1;
    if (box.request != MPI_REQUEST_NULL) {
      call_mpi(mpi().MPI_Test, &box.request, &is_done, MPI_STATUS_IGNORE);
    }
    return is_done != 0;
  }

  MPI_Comm comm_;
  std::vector<Endpoint> endpoints_;
  int rank_;
  std::vector<Box> outboxes_, inboxes_, notices_;
  // By token, under mpi_mutex.
  std::map<uint64_t, Shrinking> shrinks_;
  std::atomic<bool> has_peer_failed_ = false;
};

}  // namespace

int reserve_mailbox() {
  static constinit std::atomic<int64_t> next = 0;
  const int64_t mailbox = next++;
  int* greatest_tag = nullptr;
  int is_found = 0;
  call_mpi(mpi().MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &greatest_tag, &is_found);
  require(is_found == 0 || (mailbox + 1) * tags_per_mailbox - 1 <= *greatest_tag, ncclSystemError,
          "this process has made ", mailbox, " ranks over MPI, which has tags for no more");
  return static_cast<int>(mailbox);
}

std::unique_ptr<Transport> connect_through(MPI_Comm comm, std::vector<Endpoint> endpoints,
                                           int rank) {
  return std::make_unique<MpiTransport>(comm, std::move(endpoints), rank);
}

}  // namespace latebind::detail::nccl::builtin
