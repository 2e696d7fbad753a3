// A call that needs other ranks. It never waits, so one thread can drive a whole group of them.
#pragma once

#include <algorithm>
#include <span>

#include "engines/nccl/communicator.hpp"

namespace latebind::detail::nccl::builtin {

// How long nothing has moved, without the time in which the process was stopped.
class Stall {
 public:
  // The clock runs on through SIGSTOP, and no signal need tell of it. But a turn of the waiting
  // loop takes 20 ms at most, so whatever is far beyond that was not spent waiting.
  Clock::time_point tick() {
    const auto now = Clock::now();
    since_ += std::max<Clock::duration>(now - last_ - std::chrono::milliseconds(100), {});
    return last_ = now;
  }

  [[nodiscard]] Clock::time_point since() const { return since_; }
  [[nodiscard]] Clock::duration length() const { return last_ - since_; }

 private:
  Clock::time_point since_ = Clock::now();
  Clock::time_point last_ = since_;
};

class Task {
 public:
  enum class Progress { none, some, done };

  explicit Task(Comm comm) : comm(std::move(comm)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  virtual Progress advance() = 0;

  // Called now and then while nothing in the group moves. Fails if it can never end, or on a
  // timeout. Only one task of each communicator may publish its wait, for deadlock detection.
  virtual void check(const Stall& stall, bool may_publish_wait) = 0;

  virtual void fail(const Error& error) noexcept { comm->fail(error, true); }

  // In a group, tasks with the same queue run one after the other. Null for none.
  [[nodiscard]] virtual const void* queue() const { return nullptr; }
  // The transport whose `sleep` ends when this task can move, if there is one.
  [[nodiscard]] virtual Transport* waker() const { return nullptr; }
  // Whether it may end after its call has returned.
  [[nodiscard]] virtual bool is_asynchronous() const { return false; }
  // Called before it moves to a background thread.
  virtual void before_detach() {}

  const Comm comm;
  // Set by the scheduler: the next task of its queue.
  std::unique_ptr<Task>* successor = nullptr;

 protected:
  void require_time_left(const Stall& stall, const std::string& waiting) const;
};

// Drives the tasks to their ends. One's failure does not stop the others; the first is returned.
std::optional<Error> run_tasks(std::span<std::unique_ptr<Task>> tasks);

// Runs it, or adds it to the open group. Gives ncclSuccess or ncclInProgress.
ncclResult_t submit(std::unique_ptr<Task> task);

void start_group();
ncclResult_t end_group();
// As in NCCL, the group then runs none of its calls.
void fail_open_group(const Error& error) noexcept;

}  // namespace latebind::detail::nccl::builtin
