#include "nccl/builtin/join_tasks.hpp"

#include <unistd.h>

#include "nccl/builtin/transfer.hpp"

namespace latebind::detail::nccl::builtin {

namespace {

// The ranks of one process share their meeting.
struct Venue {
  static std::shared_ptr<Venue> of(const Identity& identity, int size) {
    // A forked child must not take its parent's for its own.
    using Key = std::pair<pid_t, uint64_t>;
    static constinit std::mutex venues_mutex;
    static auto* const venues = new std::map<Key, std::weak_ptr<Venue>>;
    const std::scoped_lock lock(venues_mutex);
    std::erase_if(*venues, [](const auto& known) { return known.second.expired(); });
    std::weak_ptr<Venue>& known = (*venues)[{getpid(), identity.token}];
    auto venue = known.lock();
    if (!venue) {
      known = venue = std::make_shared<Venue>();
      venue->meeting =
          (identity.uses_mpi() ? meet_over_mpi : meet_in_shared_memory)(identity, size);
    }
    return venue;
  }

  std::mutex mutex;
  std::unique_ptr<Meeting> meeting;
  std::optional<Error> failure;
};

// Keeps a communicator from being used while it exists.
class Pending {
 public:
  explicit Pending(Comm comm) : comm_(std::move(comm)) { ++comm_->pending; }
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() { --comm_->pending; }

 private:
  Comm comm_;
};

class Join : public Task {
 public:
  Join(ncclComm_t* handle, const Comm& made, std::optional<Membership> membership, bool uses_mpi)
      : Task(made), membership_(membership), handle_(handle), uses_mpi_(uses_mpi), pending_(made) {
    *handle = made->handle;
  }
  ~Join() override {
    if (!comm->transport) Join::fail({ncclInvalidUsage, "the group that made it failed"});
  }

  Progress advance() override {
    comm->require_no_failure();
    const bool is_entering = !venue_;
    if (is_entering) venue_ = Venue::of(membership_->identity, membership_->size);
    const std::scoped_lock lock(venue_->mutex);
    if (venue_->failure) throw Error(*venue_->failure);
    if (is_entering) {
      // So that a group enters all its meetings before it finishes one.
      venue_->meeting->enter(membership_->rank, membership_->size);
      return Progress::some;
    }
    if (!venue_->meeting->poll()) return Progress::none;
    comm->connect(membership_->identity, membership_->rank, membership_->size,
                  venue_->meeting->connect(membership_->rank));
    return Progress::done;
  }

  void check(Clock::time_point stalled_since, bool) override {
    const std::scoped_lock lock(venue_->mutex);
    require_time_left(
        stalled_since,
        concat("rank ", membership_->rank, " of ", membership_->size, ", waiting for ",
               name_ranks(venue_->meeting->missing_ranks()), " to join,"));
  }

  void fail(const Error& error) override {
    comm->fail(error, false);
    if (const auto venue = std::exchange(venue_, nullptr)) {
      const std::scoped_lock lock(venue->mutex);
      if (!venue->failure) venue->meeting->give_up(venue->failure.emplace(error));
    }
    if (!comm->is_blocking) return;
    comm->forget_handle();
    *handle_ = nullptr;
  }

  // MPI may not allow another thread.
  [[nodiscard]] bool is_asynchronous() const override { return !comm->is_blocking && !uses_mpi_; }

 protected:
  std::optional<Membership> membership_;

 private:
  ncclComm_t* handle_;
  bool uses_mpi_;
  Pending pending_;
  std::shared_ptr<Venue> venue_;
};

// Gathers every rank's color and key over the parent, and then joins.
class Split final : public Join {
 public:
  Split(const Comm& parent, int color, int key, ncclComm_t* handle, const Comm& made)
      : Join(handle, made, std::nullopt, parent->identity.uses_mpi()),
        number_(++parent->splits << 32 | static_cast<uint32_t>(color)),
        own_{color, key, parent->transport->reserve()},
        all_(parent->size),
        gather_(std::in_place, parent, Call{3, no_rank, Kind::split, ncclInt32, no_op}, &own_,
                all_.data(), nullptr) {
    if (color == NCCL_SPLIT_NOCOLOR) *handle = nullptr;
    if (color == NCCL_SPLIT_NOCOLOR) made->forget_handle();
  }

  Progress advance() override {
    if (!gather_) return Join::advance();
    comm->require_no_failure();
    const Progress progress = gather_->advance();
    if (progress != Progress::done) return progress;
    if (own_.color == NCCL_SPLIT_NOCOLOR) return Progress::done;
    std::vector<int> members;
    for (int rank = 0; rank < std::ssize(all_); ++rank) {
      if (all_[rank].color == own_.color) members.push_back(rank);
    }
    std::ranges::stable_sort(members, {}, [&](int rank) { return all_[rank].key; });
    membership_ = membership_among(*gather_->comm, members, number_);
    parent_ = gather_->comm;
    std::vector<Transport::Member> reserved;
    reserved.reserve(members.size());
    for (const int rank : members) reserved.push_back({rank, all_[rank].reservation});
    if (auto part = parent_->transport->split(reserved, membership_->rank)) {
      comm->connect(membership_->identity, membership_->rank, membership_->size, std::move(part));
      return Progress::done;
    }
    members_ = std::move(members);
    gather_.reset();
    parent_pending_.reset();
    return Progress::some;
  }

  void check(Clock::time_point stalled_since, bool) override {
    if (gather_) return gather_->check(stalled_since, true);
    // One that dies before it comes to the meeting is missed only by the parent.
    for (const int member : members_) {
      require(parent_->transport->absence_of(member) != Absence::died, ncclRemoteError,
              describe(member, Absence::died), ", and rank ", parent_->rank,
              "'s ncclCommSplit needs it");
    }
    Join::check(stalled_since, true);
  }

  void fail(const Error& error) override {
    if (gather_) gather_->fail(error);
    Join::fail(error);
  }

  [[nodiscard]] bool is_asynchronous() const override {
    return Join::is_asynchronous() && !gather_->comm->is_blocking;
  }

  // The program must not get a collective in before the gather.
  void before_going_on_alone() override { parent_pending_.emplace(gather_->comm); }

 private:
  struct Choice {
    int color, key, reservation;
  };

  uint64_t number_;
  Choice own_;
  std::vector<Choice> all_;
  std::optional<Pending> parent_pending_;
  std::optional<Transfer> gather_;
  Comm parent_;
  std::vector<int> members_;
};

}  // namespace

Membership membership_among(const Communicator& parent, const std::vector<int>& members,
                            uint64_t number) {
  Identity identity = parent.identity.derive(number);
  identity.host_process = parent.transport->process_of(members.front());
  const auto own = std::ranges::find(members, parent.rank);
  return {identity, static_cast<int>(own - members.begin()), static_cast<int>(members.size())};
}

std::unique_ptr<Task> make_join(ncclComm_t* handle, const Comm& made,
                                const Membership& membership) {
  return std::make_unique<Join>(handle, made, membership, membership.identity.uses_mpi());
}

std::unique_ptr<Task> make_split(const Comm& parent, int color, int key, ncclComm_t* handle,
                                 const Comm& made) {
  return std::make_unique<Split>(parent, color, key, handle, made);
}

}  // namespace latebind::detail::nccl::builtin
