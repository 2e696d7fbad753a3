// Over MPI, each rank reports to the process that made the id, which answers with the roll.
#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "nccl/builtin/mpi_calls.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

constexpr int nobody = Identity::no_process;
constexpr int first_tag = 16384;

std::vector<int> distinct(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

// The tokens of this process's unfinished meetings, under mpi_mutex.
std::set<uint64_t>& open_meetings() {
  static auto* const tokens = new std::set<uint64_t>;
  return *tokens;
}

// One serves all communicators of the same processes, under mpi_mutex. None is freed, since after a
// failure it holds messages that nobody asked for, and MPICH 5 aborts on those.
std::map<std::vector<int>, MPI_Comm>& wires() {
  static auto* const all = new std::map<std::vector<int>, MPI_Comm>;
  return *all;
}

MPI_Comm make_wire(const std::vector<int>& processes) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm wire = MPI_COMM_NULL;
  call_mpi(MPI_Comm_group, MPI_COMM_WORLD, &world);
  call_mpi(MPI_Group_incl, world, static_cast<int>(processes.size()), processes.data(), &group);
  call_mpi(MPI_Comm_create_group, MPI_COMM_WORLD, group, first_tag, &wire);
  for (MPI_Group* each : {&world, &group}) call_mpi(MPI_Group_free, each);
  call_mpi(MPI_Comm_set_errhandler, wire, MPI_ERRORS_RETURN);
  return wire;
}

// These few messages must go through MPI_COMM_WORLD, since nobody yet knows who else takes part.
class MpiMeeting final : public Meeting {
 public:
  MpiMeeting(const Identity& identity, int size)
      : token_(identity.token),
        host_(static_cast<int>(identity.host_process)),
        is_host_(world_rank() == host_),
        report_tag_(first_tag + 2 + static_cast<int>(identity.token % 8191) * 2),
        roll_(size, nobody),
        mailboxes_(size) {
    const std::scoped_lock lock(mpi_mutex);
    open_meetings().insert(token_);
  }
  ~MpiMeeting() override { close(); }

  void enter(int rank, int size) override {
    if (posted_ == nullptr) throw rank_taken(rank);
    post({rank, size, next_mailbox++}, host_, report_tag_);
  }

  bool poll() override {
    if (is_host_ && seats_.empty()) take_reports();
    int sender = 0;
    if (seats_.empty()) {
      const auto answer = receive(host_, answer_tag(), sender);
      if (answer) read_answer(*answer);
    }
    if (!seats_.empty() && wire_ == MPI_COMM_NULL) find_wire();
    return wire_ != MPI_COMM_NULL;
  }

  [[nodiscard]] std::vector<int> missing_ranks() const override {
    std::vector<int> missing;
    for (int rank = 0; is_host_ && rank < std::ssize(roll_); ++rank) {
      if (roll_[rank] == nobody) missing.push_back(rank);
    }
    return missing;
  }

  std::unique_ptr<Transport> connect(int rank) override {
    return connect_through(wire_, seats_, rank);
  }

 private:
  using Numbers = std::vector<int>;
  using Posted = std::list<std::pair<MPI_Request, Numbers>>;

  [[nodiscard]] int answer_tag() const { return report_tag_ + 1; }

  void post(Numbers numbers, int process, int tag) {
    auto& [request, kept] = posted_->emplace_back(MPI_REQUEST_NULL, std::move(numbers));
    call_mpi(MPI_Isend, kept.data(), static_cast<int>(kept.size()), MPI_INT, process, tag,
             MPI_COMM_WORLD, &request);
  }

  static std::optional<Numbers> receive(int process, int tag, int& sender) {
    int count = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    call_mpi(MPI_Improbe, process, tag, MPI_COMM_WORLD, &count, &message, &status);
    if (count == 0) return std::nullopt;
    call_mpi(MPI_Get_count, &status, MPI_INT, &count);
    Numbers numbers(count);
    call_mpi(MPI_Mrecv, numbers.data(), count, MPI_INT, &message, MPI_STATUS_IGNORE);
    sender = status.MPI_SOURCE;
    return numbers;
  }

  // The answer is the roll and then the mailboxes, or `nobody` with the report that does not fit
  // and the host's size.
  void take_reports() {
    int sender = 0;
    while (answer_.empty()) {
      const auto report = receive(MPI_ANY_SOURCE, report_tag_, sender);
      if (!report) return;
      const int rank = report->at(0);
      const int size = static_cast<int>(roll_.size());
      reporters_.push_back(sender);
      if (report->at(1) != size || roll_.at(rank) != nobody) {
        answer_ = {nobody, rank, report->at(1), size};
        reporters_.push_back(host_);
      } else {
        roll_[rank] = sender;
        mailboxes_[rank] = report->at(2);
        if (std::ssize(reporters_) < size) continue;
        answer_ = roll_;
        answer_.insert(answer_.end(), mailboxes_.begin(), mailboxes_.end());
      }
    }
    for (const int process : distinct(std::exchange(reporters_, {}))) {
      post(answer_, process, answer_tag());
    }
  }

  void read_answer(const Numbers& answer) {
    for (auto& posted : *posted_) call_mpi(MPI_Wait, &posted.first, MPI_STATUS_IGNORE);
    delete std::exchange(posted_, nullptr);
    if (answer.at(0) == nobody) {
      throw answer.at(2) == answer.at(3) ? rank_taken(answer[1])
                                         : disagreement_on_size(answer[1], answer[2], answer[3]);
    }
    const Numbers roll(answer.begin(), answer.begin() + std::ssize(roll_));
    members_ = distinct(roll);
    answered_at_ = Clock::now();
    Numbers counts(members_.size());
    for (const int process : roll) {
      const int address = std::ranges::lower_bound(members_, process) - members_.begin();
      const int place = counts[address]++;
      require(place < max_ranks_in_a_process, ncclInvalidUsage, "over MPI, a process can hold ",
              max_ranks_in_a_process, " ranks of a communicator");
      seats_.push_back({process, address, place, answer.at(roll.size() + seats_.size())});
    }
  }

  // MPI blocks while it makes a communicator, so processes must take their meetings in one order.
  // An earlier one that is not answered within a second is not waited for: a rank may come to it
  // only after this one.
  void find_wire() {
    const std::scoped_lock lock(mpi_mutex);
    const bool is_first = open_meetings().lower_bound(token_) == open_meetings().begin();
    if (!wires().contains(members_)) {
      if (!is_first && Clock::now() - answered_at_ < std::chrono::seconds(1)) return;
      wires().emplace(members_, make_wire(members_));
    }
    wire_ = wires().at(members_);
    close();
  }

  void close() const {
    const std::scoped_lock lock(mpi_mutex);
    open_meetings().erase(token_);
  }

  uint64_t token_;
  int host_;
  bool is_host_;
  int report_tag_;
  Numbers roll_, mailboxes_, reporters_, answer_, members_;
  Clock::time_point answered_at_;
  // A send cannot be taken back, so if the meeting fails these stay for good.
  Posted* posted_ = new Posted;
  MPI_Comm wire_ = MPI_COMM_NULL;
  std::vector<Seat> seats_;
};

}  // namespace

std::unique_ptr<Meeting> meet_over_mpi(const Identity& identity, int size) {
  return std::make_unique<MpiMeeting>(identity, size);
}

}  // namespace latebind::detail::nccl::builtin
