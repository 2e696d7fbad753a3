// Groups, and driving their tasks to the end.
#include "nccl/builtin/task.hpp"

#include <algorithm>
#include <span>
#include <thread>

#include "nccl/builtin/builtin.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

using namespace std::chrono_literals;
using Tasks = std::vector<std::unique_ptr<Task>>;

class Scheduler {
 public:
  explicit Scheduler(std::span<std::unique_ptr<Task>> tasks) : tasks_(tasks) {}

  // One task's failure does not stop the others. The first is returned.
  std::optional<Error> run() && {
    while (!tasks_.empty()) {
      if (!advance()) wait();
    }
    return std::move(failure_);
  }

 private:
  // `step` returns the task's progress.
  bool for_each_task(const auto& step) {
    bool has_moved = false;
    for (std::unique_ptr<Task>& task : tasks_) {
      auto progress = Task::Progress::done;
      try {
        progress = step(*task);
      } catch (const Error&) {
        fail(*task);
      } catch (const std::exception&) {
        fail(*task);
      }
      has_moved |= progress != Task::Progress::none;
      if (progress == Task::Progress::done) task.reset();
    }
    if (has_moved) tasks_ = {tasks_.begin(), std::remove(tasks_.begin(), tasks_.end(), nullptr)};
    return has_moved;
  }

  void fail(Task& task) {
    const Error error = current_error();
    if (!failure_) failure_ = error;
    task.fail(error);
  }

  bool advance() {
    return for_each_task([](Task& task) { return task.advance(); });
  }

  // A peer with a core of its own answers within the spin. One that shares ours needs the yield.
  void wait() {
    for (int spin = 0; spin < 64; ++spin) {
      if (advance()) return;
    }
    const auto since = Clock::now();
    while (Clock::now() - since < 100us) {
      std::this_thread::yield();
      if (advance()) return;
    }
    for (auto next_check = since + 1ms; !sleep(Clock::now() - since) && !advance();) {
      if (Clock::now() < next_check) continue;
      if (check(since)) return;
      next_check = Clock::now() + 10ms;
    }
  }

  // Whether its last try moved something.
  bool sleep(Clock::duration waited) {
    // The last try may end the task that holds it.
    const Comm comm = tasks_.front()->comm;
    Transport* const alarm = tasks_.front()->alarm();
    const auto shares_it = [&](const auto& task) { return task->alarm() == alarm; };
    bool has_moved = false;
    const bool has_slept = alarm != nullptr && std::ranges::all_of(tasks_, shares_it) &&
                           alarm->sleep(20ms, [&] { return has_moved = advance(); });
    if (!has_slept) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 2ms));
    return has_moved;
  }

  bool check(Clock::time_point since) {
    std::vector<const Communicator*> seen;
    return for_each_task([&](Task& task) {
      const bool is_first = std::ranges::count(seen, task.comm.get()) == 0;
      if (is_first) seen.push_back(task.comm.get());
      try {
        task.check(since, is_first);
      } catch (const Error&) {
        // A peer may have sent what was awaited just before it left.
        const auto progress = task.advance();
        if (progress == Task::Progress::none) throw;
        return progress;
      }
      return Task::Progress::none;
    });
  }

  std::span<std::unique_ptr<Task>> tasks_;
  std::optional<Error> failure_;
};

ncclResult_t launch(std::span<std::unique_ptr<Task>> tasks) {
  if (!tasks.empty() && std::ranges::all_of(tasks, &Task::is_asynchronous)) {
    for (const auto& task : tasks) task->before_going_on_alone();
    Tasks own(std::make_move_iterator(tasks.begin()), std::make_move_iterator(tasks.end()));
    std::thread([own = std::move(own)]() mutable noexcept { Scheduler(own).run(); }).detach();
    return ncclInProgress;
  }
  if (auto failure = Scheduler(tasks).run()) throw std::move(*failure);
  return ncclSuccess;
}

struct Group {
  int depth = 0;
  Tasks tasks;
  std::optional<Error> failure;
};

// A plain pointer, since static destructors run after the main thread's own.
constinit thread_local Group* open_group = nullptr;

}  // namespace

void Task::require_time_left(Clock::time_point stalled_since, const std::string& waiting) const {
  require(Clock::now() - stalled_since < comm->time_limit, ncclTimeout, waiting,
          " timed out after ",
          std::chrono::ceil<std::chrono::milliseconds>(comm->time_limit).count(),
          " ms. LATEBIND_NCCL_TIMEOUT sets that limit, in seconds.");
}

ncclResult_t submit(std::unique_ptr<Task> task) {
  if (open_group == nullptr) return launch({&task, 1});
  open_group->tasks.push_back(std::move(task));
  return ncclSuccess;
}

void start_group() {
  if (open_group == nullptr) open_group = new Group;
  ++open_group->depth;
}

ncclResult_t end_group() {
  require(open_group != nullptr, ncclInvalidUsage, "ncclGroupEnd has no ncclGroupStart");
  if (--open_group->depth > 0) return ncclSuccess;
  const std::unique_ptr<Group> group(std::exchange(open_group, nullptr));
  if (group->failure) throw Error(*group->failure);
  return launch(group->tasks);
}

void fail_open_group(const Error& error) {
  if (open_group != nullptr && !open_group->failure) open_group->failure = error;
}

void add_groups(Table& table) {
  table.ncclGroupStart = entry<start_group>;
  table.ncclGroupEnd = entry<end_group>;
}

}  // namespace latebind::detail::nccl::builtin
