// One process's part in a meeting over MPI: see roll_call.hpp.
#include <cstring>
#include <set>

#include "engines/nccl/mpi_calls.hpp"
#include "engines/nccl/roll_call.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// A process is ready for one meeting at a time, and prefers the lowest token. All the processes of
// the lowest meeting then come to prefer it, so no two wait for each other. Under mpi_mutex.
constinit std::set<uint64_t>* awaiting_wire = nullptr;
constinit const Meeting* chosen = nullptr;

class MpiMeeting final : public Meeting {
 public:
  MpiMeeting(const Identity& identity, int size)
      : identity_(identity),
        size_(size),
        process_(world_rank()),
        roll_call_(process_ == identity.host_process ? std::make_unique<RollCall>(identity, size)
                                                     : nullptr),
        host_(Connection::to(identity.address)) {}
  ~MpiMeeting() override { stop_awaiting(); }

  [[nodiscard]] bool has_room() const override { return seats_.empty(); }

  void enter(int rank, int size) override {
    require_mpi();
    const auto wide = [](int number) { return static_cast<uint64_t>(number); };
    host_.send(say(Word::report, {identity_.token, wide(rank), wide(size), wide(process_),
                                  this_copy(), wide(reserve_mailbox())}));
  }

  bool poll() override {
    if (wire_ != MPI_COMM_NULL) return true;
    make_mpi_progress(process_);
    if (roll_call_ && roll_call_->poll()) roll_call_.reset();
    while (!may_go_) {
      const auto message = host_.receive(size_ * sizeof(Attendee) + 2048);
      if (!message) break;
      hear(*message);
    }
    if (!may_go_) {
      require_host();
      if (interruption_ && !is_ready()) throw Error(*interruption_);
      if (!seats_.empty()) offer();
    }
    if (!may_go_ || roll_call_) return false;
    wire_ = wire_among(processes_);
    stop_awaiting();
    return true;
  }

  void interrupt(const Error& error) override {
    if (!interruption_) interruption_ = error;
  }

  void give_up(const Error& error) override {
    stop_awaiting();
    roll_call_ ? roll_call_->fail(error) : host_.send(say(error));
    roll_call_.reset();
    host_.hang_up();
  }

  [[nodiscard]] std::vector<int> missing_ranks() const override {
    return roll_call_ ? roll_call_->missing_ranks() : std::vector<int>();
  }

  std::unique_ptr<Transport> connect(int rank) override {
    return connect_through(wire_, seats_, rank);
  }

 private:
  void hear(const Connection::Message& message) {
    const Word word = word_of(message);
    if (word == Word::failure) throw error_in(message);
    if (word == Word::roll) read_roll(message.numbers);
    if (word == Word::go) {
      may_go_ = true;
      host_.hang_up();
    }
    if (word != Word::withdrawn) return;
    is_withdrawing_ = false;
    const std::scoped_lock lock(mpi_mutex);
    chosen = nullptr;
  }

  void require_host() const {
    if (host_.error() == 0) return;
    throw Error{
        ncclRemoteError,
        concat("the process that made the ncclUniqueId does not answer at ",
               describe(identity_.address), " (", std::system_category().message(host_.error()),
               "). It has died or given up, or the id has been used. If this machine "
               "cannot reach that address, choose an interface with NCCL_SOCKET_IFNAME.")};
  }

  void read_roll(const std::vector<uint64_t>& numbers) {
    std::vector<Attendee> roll(size_);
    require(numbers.size() == 1 + roll.size() * Attendee().size(), ncclInternalError,
            "the roll has the wrong length");
    std::memcpy(roll.data(), &numbers[1], roll.size() * sizeof(Attendee));
    for (const auto& [process, copy, mailbox] : roll) {
      require(processes_.emplace(process, copy).first->second == copy, ncclInvalidUsage,
              "the process with MPI rank ", process,
              " joined through two copies of latebind. Over MPI, it must use one for a "
              "communicator.");
    }
    std::map<int, Seat> next_seats;
    for (const auto& [process, copy] : processes_) {
      next_seats.emplace(process, Seat{static_cast<int>(next_seats.size()), 0, 0});
    }
    for (const auto& [process, copy, mailbox] : roll) {
      Seat& next = next_seats.at(static_cast<int>(process));
      require(next.place < max_ranks_in_a_process, ncclInvalidUsage,
              "over MPI, a process can hold ", max_ranks_in_a_process, " ranks of a communicator");
      seats_.push_back({next.address, next.place++, static_cast<int>(mailbox)});
    }
    const std::scoped_lock lock(mpi_mutex);
    if (awaiting_wire == nullptr) awaiting_wire = new std::set<uint64_t>;
    awaiting_wire->insert(identity_.token);
  }

  // From `ready` until `withdrawn`, the host may have told the others to go.
  [[nodiscard]] bool is_ready() const {
    const std::scoped_lock lock(mpi_mutex);
    return chosen == this;
  }

  void offer() {
    const std::scoped_lock lock(mpi_mutex);
    const bool is_preferred = !interruption_ && *awaiting_wire->begin() == identity_.token;
    if (is_preferred && chosen == nullptr) {
      chosen = this;
      host_.send(say(Word::ready));
    } else if (!is_preferred && chosen == this && !std::exchange(is_withdrawing_, true)) {
      host_.send(say(Word::withdraw));
    }
  }

  void stop_awaiting() {
    const std::scoped_lock lock(mpi_mutex);
    if (awaiting_wire != nullptr && !seats_.empty()) awaiting_wire->erase(identity_.token);
    if (chosen == this) chosen = nullptr;
  }

  Identity identity_;
  int size_;
  int process_;
  std::unique_ptr<RollCall> roll_call_;
  Connection host_;
  Processes processes_;
  std::vector<Seat> seats_;
  std::optional<Error> interruption_;
  bool is_withdrawing_ = false;
  bool may_go_ = false;
  MPI_Comm wire_ = MPI_COMM_NULL;
};

}  // namespace

std::unique_ptr<Meeting> meet_over_mpi(const Identity& identity, int size) {
  return std::make_unique<MpiMeeting>(identity, size);
}

}  // namespace latebind::detail::nccl::builtin
