// A LAPACK calls BLAS and itself by name. The dynamic linker decides whom that reaches, not
// latebind.
#pragma once

#include <string>

#include "loader/catalog.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::lapack {

// The loaded file that holds the routines, which may be a dependency of the candidate.
struct Library {
  loader::SharedObject object;
  std::string_view prefix;

  // Both take a name such as "dgesv", and give null if there is no such routine.
  [[nodiscard]] void* routine(std::string_view name) const;
  [[nodiscard]] void* callee(std::string_view name) const;
};

// Why it would be miscalled, or would miscall another library.
loader::Objection check_calls(const Library& library);

// Adds the detail "blas", and warns if another LAPACK takes its calls to itself.
void describe_calls(const Library& library, loader::Accepted& accepted);

}  // namespace latebind::detail::lapack
