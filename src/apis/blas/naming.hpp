// How a provider spells its symbols, and what the user says in place of our probes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apis/blas/backend.hpp"
#include "loader/report.hpp"

namespace latebind::detail::blas {

struct Scheme {
  std::string prefix, fortran_suffix, cblas_suffix;
  bool has_fortran = false, has_cblas = false;

  [[nodiscard]] std::string fortran(std::string_view routine) const;
  // For CBLAS and the provider's other C functions.
  [[nodiscard]] std::string c(std::string_view name) const;
};

// LATEBIND_BLAS_ABI
struct Overrides {
  std::optional<int> bits;
  // Only its ways of returning values count.
  std::optional<Convention> returns;
  std::optional<std::string> prefix, suffix;
  std::optional<Language> only;
};

loader::Expected<Overrides> parse_overrides(std::string_view list);

using Defines = std::function<bool(const std::string&)>;

// The one scheme under which the library has the core of BLAS: suffixed builds leak a few plain
// names, which must not be mixed in.
loader::Expected<Scheme> find_scheme(const Overrides& overrides, const Defines& defines);

// Netlib's 64-bit names, if it has them beside the plain ones of `scheme`.
std::optional<Scheme> find_wide_twin(const Scheme& scheme, const Overrides& overrides,
                                     const Defines& defines);

}  // namespace latebind::detail::blas
