// Ranks of the built-in NCCL, as threads or as processes.
#pragma once

#include <nccl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <chrono>
#include <iostream>
#include <thread>
#include <vector>

#include "support/checks.hpp"

using Body = std::function<void(int rank, ncclComm_t comm)>;
using Clock = std::chrono::steady_clock;

inline ncclUniqueId new_id() {
  setenv("LATEBIND_NCCL", "builtin", 0);
  setenv("LATEBIND_LOG", "error", 0);
  ncclUniqueId id{};
  REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
  return id;
}

inline void be_rank(ncclUniqueId id, int size, int rank, const Body& body) {
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, size, id, rank) == ncclSuccess);
  if (comm != nullptr) body(rank, comm);
  ncclCommDestroy(comm);
}

inline void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

inline void on_threads(int size, const Body& body) {
  const ncclUniqueId id = new_id();
  in_threads(size, [&](int rank) { be_rank(id, size, rank, body); });
}

inline pid_t start_process(const std::function<void()>& body) {
  std::cout.flush();
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(time_limit_seconds);
  try {
    body();
  } catch (...) {
    has_failed = true;
  }
  std::cout.flush();
  _exit(has_failed ? 1 : 0);
}

inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

inline void on_processes(int size, const Body& body) {
  const ncclUniqueId id = new_id();
  std::vector<pid_t> children(size);
  for (int rank = 0; rank < size; ++rank) {
    children[rank] = start_process([&] { be_rank(id, size, rank, body); });
  }
  for (const pid_t child : children) CHECK(status_of(child) == 0);
}

inline ncclResult_t sum(int& value, ncclComm_t comm) {
  return ncclAllReduce(&value, &value, 1, ncclInt, ncclSum, comm, nullptr);
}
