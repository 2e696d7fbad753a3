// Polls a group's tasks until all have ended, and waits while none can move.
#include <algorithm>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "engines/nccl/task.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

using namespace std::chrono_literals;
using Progress = Task::Progress;

// Only the first task of each queue is looked at, so a group's time is linear in its calls.
class Scheduler {
 public:
  explicit Scheduler(std::span<std::unique_ptr<Task>> tasks) : heads_(tasks) {
    if (tasks.size() < 2) return;
    std::unordered_map<const void*, Task*> tails;
    for (std::unique_ptr<Task>& task : tasks) {
      if (task->queue() == nullptr) continue;
      Task* const tail = std::exchange(tails[task->queue()], task.get());
      if (tail != nullptr) tail->successor = &task;
    }
    // Tasks stay where they are until their turn, since `successor` points there.
    first_tasks_.reserve(tasks.size());
    for (std::unique_ptr<Task>& task : tasks) {
      if (task->queue() == nullptr || tails.erase(task->queue()) > 0) {
        first_tasks_.push_back(std::move(task));
      }
    }
    heads_ = first_tasks_;
  }

  std::optional<Error> run() && {
    while (!heads_.empty()) {
      if (!advance()) wait();
    }
    return std::move(failure_);
  }

 private:
  // `step` returns the task's progress.
  bool for_each_head(const auto& step) {
    bool has_moved = false;
    for (std::unique_ptr<Task>& task : heads_) {
      auto progress = Progress::done;
      try {
        progress = step(*task);
      } catch (const Error&) {
        fail(*task);
      } catch (const std::exception&) {
        fail(*task);
      }
      has_moved |= progress != Progress::none;
      if (progress != Progress::done) continue;
      task = task->successor != nullptr ? std::move(*task->successor) : nullptr;
    }
    if (has_moved) heads_ = {heads_.begin(), std::remove(heads_.begin(), heads_.end(), nullptr)};
    return has_moved;
  }

  void fail(Task& task) {
    Error error = current_error();
    task.fail(error);
    if (!failure_) failure_ = std::move(error);
  }

  bool advance() {
    return for_each_head([](Task& task) { return task.advance(); });
  }

  // A peer with a core of its own answers within the spin. One that shares ours needs the yield.
  void wait() {
    for (int spin = 0; spin < 64; ++spin) {
      if (advance()) return;
    }
    Stall stall;
    for (; stall.length() < 100us; stall.tick()) {
      std::this_thread::yield();
      if (advance()) return;
    }
    for (auto next_check = stall.since() + 1ms; !sleep(stall.length()) && !advance();) {
      if (stall.tick() < next_check) continue;
      if (check(stall)) return;
      next_check = Clock::now() + 10ms;
    }
  }

  // Whether its last try moved something.
  bool sleep(Clock::duration waited) {
    // The last try may end the task that holds it.
    const Comm comm = heads_.front()->comm;
    Transport* const waker = heads_.front()->waker();
    const auto shares_it = [&](const auto& task) { return task->waker() == waker; };
    bool has_moved = false;
    const bool has_slept = waker != nullptr && std::ranges::all_of(heads_, shares_it) &&
                           waker->sleep(20ms, [&] { return has_moved = advance(); });
    if (!has_slept) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 2ms));
    return has_moved;
  }

  bool check(const Stall& stall) {
    std::unordered_set<const Communicator*> seen;
    return for_each_head([&](Task& task) {
      try {
        task.check(stall, seen.insert(task.comm.get()).second);
      } catch (const Error&) {
        // A peer may have sent what was awaited just before it left.
        const auto progress = task.advance();
        if (progress == Progress::none) throw;
        return progress;
      }
      return Progress::none;
    });
  }

  std::vector<std::unique_ptr<Task>> first_tasks_;
  std::span<std::unique_ptr<Task>> heads_;
  std::optional<Error> failure_;
};

}  // namespace

std::optional<Error> run_tasks(std::span<std::unique_ptr<Task>> tasks) try {
  return Scheduler(tasks).run();
} catch (const std::bad_alloc&) {
  Error error = current_error();
  for (const std::unique_ptr<Task>& task : tasks) {
    if (task) task->fail(error);
  }
  return error;
}

}  // namespace latebind::detail::nccl::builtin
