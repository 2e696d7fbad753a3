// A call that needs other ranks. It never waits, so one thread can drive a whole group of them.
#pragma once

#include "nccl/builtin/communicator.hpp"

namespace latebind::detail::nccl::builtin {

class Task {
 public:
  enum class Progress { none, some, done };

  explicit Task(Comm comm) : comm(std::move(comm)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  virtual Progress advance() = 0;

  // Called now and then while nothing in the group moves. Fails if it is hopeless, or too late.
  // `may_show_wait` is given to one task of each communicator.
  virtual void check(Clock::time_point stalled_since, bool may_show_wait) = 0;

  virtual void fail(const Error& error) { comm->fail(error, true); }

  // What can wake it, if anything.
  [[nodiscard]] virtual Transport* alarm() const { return nullptr; }
  // Whether it may end after its call has returned.
  [[nodiscard]] virtual bool is_asynchronous() const { return false; }
  virtual void before_going_on_alone() {}

  const Comm comm;

 protected:
  void require_time_left(Clock::time_point stalled_since, const std::string& waiting) const;
};

// Runs it, or adds it to the open group. Gives ncclSuccess or ncclInProgress.
ncclResult_t submit(std::unique_ptr<Task> task);

void start_group();
ncclResult_t end_group();
// As in NCCL, the group then runs none of its calls.
void fail_open_group(const Error& error);

}  // namespace latebind::detail::nccl::builtin
