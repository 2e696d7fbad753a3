// Where the rest of latebind's install is.
#pragma once

#include <string>

#include "loader/host.hpp"

namespace latebind::detail::loader {

// Beside the shared library, wherever that was moved to. Empty in a static build that was not told.
std::string stub_folder(const Host& host);

void set_stub_folder(const std::string& folder);

}  // namespace latebind::detail::loader
