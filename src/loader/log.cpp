// The only file that sees spdlog. It is compiled in under other names, because hidden visibility
// does not keep a static archive's copy apart from the host's.
#define spdlog latebind_spdlog  // NOLINT(readability-identifier-naming)
#define fmt latebind_fmt        // NOLINT(readability-identifier-naming)
// Otherwise fmt 10 has a locale facet, with an initialiser that runs at load time.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','

#include "loader/log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "loader/process.hpp"
#include "loader/published.hpp"
#include "loader/text.hpp"
#include "loader/undisturbed.hpp"

namespace latebind::detail {
namespace {

static_assert(int{spdlog::level::warn} == int{LATEBIND_LOG_WARN} &&
              static_cast<int>(Level::warn) == LATEBIND_LOG_WARN);

struct Callback {
  latebind_log_callback function;
  void* context;
};

constinit Published<Callback> host_callback;

class CallbackSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit CallbackSink(Callback callback) : callback_(callback) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string text(message.payload.data(), message.payload.size());
    callback_.function(static_cast<latebind_log_level>(message.level), text.c_str(),
                       callback_.context);
  }
  void flush_() override {}

  Callback callback_;
};

std::optional<spdlog::level::level_enum> chosen_level() {
  const std::string name = loader::setting("LATEBIND_LOG");
  if (name.empty()) return spdlog::level::warn;
  const auto level = spdlog::level::from_str(name);
  if (level == spdlog::level::off && name != "off") return std::nullopt;
  return level;
}

// Messages are rare, so each gets a logger of its own. Nothing is then shared between threads,
// locked during the host's callback, or destroyed at exit.
void write(Level level, std::string_view message) {
  const Undisturbed undisturbed;
  spdlog::sink_ptr sink;
  if (const Callback* callback = host_callback.get(); callback && callback->function) {
    sink = std::make_shared<CallbackSink>(*callback);
  } else {
    sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    sink->set_pattern("[%n] [%l] %v");
  }
  spdlog::logger logger("latebind", std::move(sink));
  logger.set_level(spdlog::level::trace);
  logger.log(static_cast<spdlog::level::level_enum>(level),
             spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void log(Level level, std::string_view message) noexcept {
  // A callback that calls latebind during a search starts another, which would log in turn.
  // Warnings are given only once, and so cannot go round.
  static constinit thread_local int depth = 0;
  if (depth > 0 && level < Level::warn) return;
  ++depth;
  try {
    if (static_cast<int>(level) >= chosen_level().value_or(spdlog::level::warn)) {
      write(level, message);
    }
  } catch (...) {  // Losing a line is better than ending the host.
  }
  --depth;
}

void log_and_abort(std::string_view message) noexcept {
  try {
    write(Level::critical, message);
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
    write(Level::warn, concat("LATEBIND_LOG=", printable(loader::environment("LATEBIND_LOG")),
                              " is not one of: trace, debug, info, warn, error, critical, off"));
  } catch (...) {
  }
}

}  // namespace latebind::detail
