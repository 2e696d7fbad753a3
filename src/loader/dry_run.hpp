// For a candidate that may end the process as it loads or is called: a copy of the process goes
// first. The host sees nothing of it: no fork handler runs, and no SIGCHLD is sent.
#pragma once

#include <functional>

#include "loader/report.hpp"

namespace latebind::detail::loader {

// Why `work` must not run here, if it ends the copy. It finds no descriptor of ours open there.
Problem find_problem_in_dry_run(const std::function<void()>& work);

}  // namespace latebind::detail::loader
