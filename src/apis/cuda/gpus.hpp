// What can be learnt about the GPUs without cuInit, after which a forked child cannot use them.
#pragma once

#include <optional>

#include "latebind/generated/cuda_table.inc"
#include "loader/report.hpp"

namespace latebind::detail::cuda {

struct Gpus {
  // Why this process can use none. Set only where that is certain.
  loader::Problem absence{};
  // Whether every one is known to be below compute capability 7.5.
  bool are_before_turing = false;
};

// The driver's own answer, which it has only after the program has called cuInit.
std::optional<Gpus> ask_driver(const Table& driver);

// What NVIDIA's driver would find, by the environment, /dev, /proc and /sys.
Gpus inspect_machine();

}  // namespace latebind::detail::cuda
