// Takes the place of stderr_spdlog.cpp in a vendored copy.
#include <cstdio>

#include "loader/log.hpp"

namespace latebind::detail {

void write_to_stderr(Level level, std::string_view message) {
  std::fprintf(stderr, "[latebind] [%s] %.*s\n", level_names[static_cast<size_t>(level)],
               static_cast<int>(message.size()), message.data());
}

}  // namespace latebind::detail
