#pragma once

#include "loader/places.hpp"

namespace latebind::detail::loader {

// The site-packages folders of the interpreter in this process, or else of the activated
// environment.
Places site_packages(const Host& host);

}  // namespace latebind::detail::loader
