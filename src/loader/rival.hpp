// A library's calls of its own exports go to the first definition in the process, which may be in
// another release that the program links directly.
#pragma once

#include "loader/catalog.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

// Objects if such calls do reach a rival. Of a file that the user named, it only warns.
Objection check_rival(const SharedObject& object, const Candidate& candidate,
                      const Catalog& catalog, Accepted& accepted);

}  // namespace latebind::detail::loader
