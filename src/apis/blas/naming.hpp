// How a provider spells its symbols, and what the user says in place of our probes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

// The one scheme under which the library has the core of BLAS: suffixed builds leak a few plain
// names, which must not be mixed in. A second is added if it has Netlib's 64-bit names as well.
loader::Expected<std::vector<Scheme>> find_schemes(
    const Overrides& overrides, const std::function<bool(const std::string&)>& defines);

}  // namespace latebind::detail::blas
