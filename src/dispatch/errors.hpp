// How a call fails: with a code and a text for latebind_last_error, or in the failure handler.
#pragma once

#include <exception>
#include <string_view>

#include "latebind/latebind.h"

namespace latebind::detail::dispatch {

inline constexpr const char* no_memory = "latebind ran out of memory or file descriptors";

// These set the thread's last error and return its code. The first copies as much text as fits.
latebind_error set_error(latebind_error code, std::string_view text) noexcept;

// For a text that is never freed.
latebind_error set_static_error(latebind_error code, const char* text) noexcept;

latebind_error bad_argument(std::string_view text);
const char* last_error();

latebind_error catching_exceptions(const auto& action) noexcept {
  try {
    return action();
  } catch (const std::exception&) {
    return set_static_error(LATEBIND_ERROR_NO_MEMORY, no_memory);
  }
}

void set_failure_handler(latebind_failure_handler handler, void* context);

// Ends a call that has no error code to return. Returns only if the application's handler does.
void fail(const latebind_failure& failure) noexcept;

}  // namespace latebind::detail::dispatch
