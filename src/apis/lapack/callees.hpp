// A LAPACK calls BLAS and itself by name. The dynamic linker decides whom that reaches, not
// latebind.
#pragma once

#include <functional>

#include "loader/api_spec.hpp"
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

// A file that lacks one of these is not a LAPACK.
inline constexpr std::string_view core_routines = "dgesv_ dgetrf_ dpotrf_ dsyev_ ilaver_ slamch_";

// Has `dgetrf` factorise a column-major matrix of order 2, which takes it through level 3 of BLAS.
bool is_dgetrf_right(const std::function<int(double* matrix, int* pivots)>& dgetrf);

// The LAPACK that has this routine, unless it would be miscalled or would miscall another library.
loader::Expected<Library> library_holding(const void* routine, std::string_view prefix);

// Adds the detail "blas", and warns if another LAPACK takes its calls to itself.
void describe_calls(const Library& library, loader::Accepted& accepted);

}  // namespace latebind::detail::lapack
