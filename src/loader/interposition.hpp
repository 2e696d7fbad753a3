// A library's calls of its own exports go to the first definition in the process, which may be in
// another release that the program links directly.
#pragma once

#include "loader/api_spec.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

// Objects if such calls do reach a rival. Of a file that the user named, it only warns.
Problem find_interposition(const SharedObject& object, const Candidate& candidate,
                           const ApiSpec& spec, Accepted& accepted);

}  // namespace latebind::detail::loader
