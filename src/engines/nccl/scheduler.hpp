#pragma once

#include <span>

#include "engines/nccl/task.hpp"

namespace latebind::detail::nccl::builtin {

// Drives the tasks to their ends. One's failure does not stop the others; the first is returned.
std::optional<Error> run_tasks(std::span<std::unique_ptr<Task>> tasks);

}  // namespace latebind::detail::nccl::builtin
