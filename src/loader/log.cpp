#include "loader/log.hpp"

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "loader/cancellation_guard.hpp"
#include "loader/copy_on_write.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail {
namespace {

static_assert(static_cast<int>(Level::warn) == LATEBIND_LOG_WARN);

struct Callback {
  latebind_log_callback function;
  void* context;
};

constinit CopyOnWrite<Callback> host_callback;

std::optional<Level> chosen_level() {
  const std::string name = loader::setting("LATEBIND_LOG");
  if (name.empty() || name == "warn") return Level::warn;
  if (name == "err") return Level::error;
  for (size_t level = 0; level < std::size(level_names); ++level) {
    if (name == level_names[level]) return static_cast<Level>(level);
  }
  return std::nullopt;
}

void write_line(Level level, std::string_view message) {
  const CancellationGuard no_cancellation;
  const Callback* callback = host_callback.get();
  if (callback == nullptr || callback->function == nullptr) return write_to_stderr(level, message);
  const std::string text(message);
  callback->function(static_cast<latebind_log_level>(level), text.c_str(), callback->context);
}

}  // namespace

void log(Level level, std::string_view message) noexcept {
  // A callback that calls latebind during a search starts another, which would log in turn.
  // Warnings are given only once, and so cannot go round.
  static constinit thread_local int depth = 0;
  if (depth > 0 && level < Level::warn) return;
  ++depth;
  try {
    if (level >= chosen_level().value_or(Level::warn)) write_line(level, message);
  } catch (...) {  // Losing a line is better than ending the host.
  }
  --depth;
}

void log_and_abort(std::string_view message) noexcept {
  try {
    write_line(Level::critical, message);
  } catch (...) {
    std::fwrite(message.data(), 1, message.size(), stderr);
  }
  std::abort();
}

void set_log_callback(latebind_log_callback callback, void* context) {
  host_callback.set({callback, context});
}

void warn_of_bad_log_setting() noexcept {
  static constinit std::atomic<bool> has_warned = false;
  try {
    if (chosen_level() || has_warned.exchange(true)) return;
    write_line(Level::warn,
               concat("LATEBIND_LOG=", printable(loader::environment("LATEBIND_LOG")),
                      " is not one of: trace, debug, info, warn, error, critical, off"));
  } catch (...) {
  }
}

}  // namespace latebind::detail
