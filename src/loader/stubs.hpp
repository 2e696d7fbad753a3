// Where our stubs are, and how one is known.
#pragma once

#include <string>

#include "latebind/stub.h"
#include "loader/host.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

inline constexpr const char* stub_marker = "latebind_stub_control";

// Beside the shared library, unless it was given. Empty in a static build that was not told.
std::string stub_folder(const Host& host);
void set_stub_folder(const std::string& folder);

// Null unless the library itself is a stub.
const latebind_stub* control_of(const SharedObject& object);

// The one in the process, or else the installed one.
Expected<const latebind_stub*> open_stub(std::string_view name);

}  // namespace latebind::detail::loader
