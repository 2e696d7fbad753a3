// What an ncclUniqueId holds: a name for the ranks to meet under, and where.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "latebind/compat/nccl/nccl.h"

namespace latebind::detail::nccl::builtin {

using Clock = std::chrono::steady_clock;

struct Identity {
  static constexpr int no_process = -1;

  // Over MPI if the setting asks for it, or if the launcher has started ranks on other machines.
  static Identity create(bool may_use_mpi);
  static Identity read(const ncclUniqueId& id);
  [[nodiscard]] ncclUniqueId write() const;

  // The same on every rank that gives the same number.
  [[nodiscard]] Identity derive(uint64_t number) const;

  [[nodiscard]] bool uses_mpi() const { return host_process != no_process; }

  uint64_t magic;
  uint64_t token;
  // The rank in MPI_COMM_WORLD that calls the roll.
  int64_t host_process;
  uint64_t machine;
  std::array<char, 72> machine_name;
};

// From LATEBIND_NCCL_TIMEOUT.
Clock::duration read_time_limit();

}  // namespace latebind::detail::nccl::builtin
