// The end of a call that nothing serves and that has no error code to return.
#pragma once

#include "latebind/latebind.h"

namespace latebind::detail::dispatch {

void set_failure_handler(latebind_failure_handler handler, void* context);

// Returns only if the application's handler does.
void fail(const latebind_failure& failure) noexcept;

}  // namespace latebind::detail::dispatch
