#pragma once

#include <string_view>

#include "latebind/latebind.h"

namespace latebind::detail {

enum class Level { trace, debug, info, warn, error, critical, off };
inline constexpr const char* level_names[] = {"trace", "debug",    "info", "warning",
                                              "error", "critical", "off"};

// To stderr or the host's callback, if LATEBIND_LOG lets it through. The message is never taken as
// a format.
void log(Level level, std::string_view message) noexcept;

// The last words before an abort, which no log level silences.
[[noreturn]] void log_and_abort(std::string_view message) noexcept;

void set_log_callback(latebind_log_callback callback, void* context);

// Warns, once in a process, if LATEBIND_LOG names no level.
void warn_of_bad_log_setting() noexcept;

// One line, by spdlog or, in a vendored copy, by stdio.
void write_to_stderr(Level level, std::string_view message);

}  // namespace latebind::detail
