#include "apis/blas/naming.hpp"

#include <algorithm>

#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::Rejection;
using loader::Result;

// With these, the conventions can be probed and the heavy work is the provider's.
constexpr std::string_view fortran_core = "dgemm sgemm ddot sdot zdotc";
constexpr std::string_view cblas_core = "cblas_dgemm cblas_sgemm cblas_ddot";

// "64_" is OpenBLAS's, and "_64" is MKL's and Netlib's. Both make dgemm_64_ in Fortran.
std::optional<Scheme> offered_scheme(std::string_view prefix, std::string_view suffix,
                                     const Overrides& overrides, const Defines& defines) {
  Scheme scheme{std::string(prefix),
                suffix.starts_with('_') ? concat(suffix, "_") : concat("_", suffix),
                std::string(suffix)};
  scheme.has_fortran =
      overrides.only != Language::cblas && std::ranges::all_of(words(fortran_core), [&](auto name) {
        return defines(scheme.fortran(name));
      });
  scheme.has_cblas =
      overrides.only != Language::fortran &&
      std::ranges::all_of(words(cblas_core), [&](auto name) { return defines(scheme.c(name)); });
  if (!scheme.has_fortran && !scheme.has_cblas) return std::nullopt;
  return scheme;
}

}  // namespace

std::string Scheme::fortran(std::string_view routine) const {
  return concat(prefix, routine, fortran_suffix);
}

std::string Scheme::c(std::string_view name) const { return concat(prefix, name, cblas_suffix); }

loader::Expected<Overrides> parse_overrides(std::string_view list) {
  Overrides overrides;
  for (const auto item : split(list, ',')) {
    const size_t equals = item.find('=');
    const std::string key = lowercase(trim(item.substr(0, equals)));
    if (equals != std::string_view::npos && (key == "prefix" || key == "suffix")) {
      (key == "prefix" ? overrides.prefix : overrides.suffix) = trim(item.substr(equals + 1));
    } else if (const std::string word = lowercase(trim(item)); word == "lp64" || word == "ilp64") {
      overrides.bits = word == "lp64" ? 32 : 64;
    } else if (word == "gfortran" || word == "intel" || word == "f2c") {
      overrides.returns = {.returns_float_as_double = word == "f2c",
                           .returns_complex_by_argument = word != "gfortran"};
    } else if (word == "fortran" || word == "cblas") {
      overrides.only = word == "cblas" ? Language::cblas : Language::fortran;
    } else if (!word.empty() && word != "auto") {
      return Rejection{Result::bad_selection,
                       concat("\"", trim(item), "\" in LATEBIND_BLAS_ABI is not known"),
                       "use lp64, ilp64, gfortran, intel, f2c, fortran, cblas, prefix= or suffix=, "
                       "with commas between"};
    }
  }
  return overrides;
}

loader::Expected<Scheme> find_scheme(const Overrides& overrides, const Defines& defines) {
  using Affixes = std::vector<std::string>;
  for (const auto& prefix : overrides.prefix ? Affixes{*overrides.prefix} : Affixes{"", "scipy_"}) {
    for (const auto& suffix :
         overrides.suffix ? Affixes{*overrides.suffix} : Affixes{"", "64_", "_64"}) {
      if (auto scheme = offered_scheme(prefix, suffix, overrides, defines)) return *scheme;
    }
  }
  return Rejection{Result::missing_symbol,
                   concat("it has neither all of ", join(words(fortran_core), ", "), " nor all of ",
                          join(words(cblas_core), ", ")),
                   "use a complete BLAS, or give its prefix= and suffix= in LATEBIND_BLAS_ABI"};
}

std::optional<Scheme> find_wide_twin(const Scheme& scheme, const Overrides& overrides,
                                     const Defines& defines) {
  if (!scheme.cblas_suffix.empty() || overrides.suffix) return std::nullopt;
  return offered_scheme(scheme.prefix, "_64", overrides, defines);
}

}  // namespace latebind::detail::blas
