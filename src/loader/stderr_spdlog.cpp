// The only file that sees spdlog. It is compiled in under other names, because hidden visibility
// does not keep a static archive's copy apart from the host's.
#define spdlog latebind_spdlog  // NOLINT(readability-identifier-naming)
#define fmt latebind_fmt        // NOLINT(readability-identifier-naming)
// Otherwise fmt 10 has a locale facet, with an initialiser that runs at load time.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "loader/log.hpp"

namespace latebind::detail {

static_assert(int{spdlog::level::warn} == static_cast<int>(Level::warn));

// Messages are rare, so each gets a logger of its own. Nothing is then shared between threads, or
// destroyed at exit.
void write_to_stderr(Level level, std::string_view message) {
  spdlog::logger logger("latebind", std::make_shared<spdlog::sinks::stderr_sink_st>());
  logger.set_pattern("[%n] [%l] %v");
  logger.set_level(spdlog::level::trace);
  logger.log(static_cast<spdlog::level::level_enum>(level),
             spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace latebind::detail
