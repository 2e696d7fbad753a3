#include "dispatch/errors.hpp"

#include <array>

#include "loader/copy_on_write.hpp"
#include "loader/log.hpp"
#include "loader/text.hpp"

namespace latebind::detail::dispatch {
namespace {

// Plain data, because a thread_local with a destructor is gone before static destructors run.
constinit thread_local const char* latest = "";
constinit thread_local std::array<char, 1024> storage{};

struct Handler {
  latebind_failure_handler function;
  void* context;
};

constinit CopyOnWrite<Handler> application_handler;

}  // namespace

latebind_error set_error(latebind_error code, std::string_view text) noexcept {
  copy_text(text, storage.data(), storage.size());
  return set_static_error(code, storage.data());
}

latebind_error set_static_error(latebind_error code, const char* text) noexcept {
  latest = text;
  return code;
}

latebind_error bad_argument(std::string_view text) {
  return set_error(LATEBIND_ERROR_BAD_ARGUMENT, printable(text));
}

const char* last_error() { return latest; }

void set_failure_handler(latebind_failure_handler handler, void* context) {
  application_handler.set({handler, context});
}

void fail(const latebind_failure& failure) noexcept {
  const Handler* handler = application_handler.get();
  if (handler == nullptr || handler->function == nullptr) log_and_abort(failure.message);
  handler->function(&failure, handler->context);
}

}  // namespace latebind::detail::dispatch
