#include "dispatch/failure.hpp"

#include "loader/copy_on_write.hpp"
#include "loader/log.hpp"

namespace latebind::detail::dispatch {
namespace {

struct Handler {
  latebind_failure_handler function;
  void* context;
};

constinit CopyOnWrite<Handler> application_handler;

}  // namespace

void set_failure_handler(latebind_failure_handler handler, void* context) {
  application_handler.set({handler, context});
}

void fail(const latebind_failure& failure) noexcept {
  const Handler* handler = application_handler.get();
  if (handler == nullptr || handler->function == nullptr) log_and_abort(failure.message);
  handler->function(&failure, handler->context);
}

}  // namespace latebind::detail::dispatch
