#pragma once

#include <functional>
#include <string>
#include <vector>

#include "loader/report.hpp"

namespace latebind::detail::loader {

// For a library that crashes or hangs if an allocation fails as it loads: whether the process's
// limits leave room for its files and `heap_bytes` more. With no limit, it costs two system calls.
Problem find_memory_shortage(const std::vector<std::string>& files,
                             const std::function<size_t()>& heap_bytes);

}  // namespace latebind::detail::loader
