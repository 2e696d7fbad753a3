#include "apis/blas/probes.hpp"

#include <array>

namespace latebind::detail::blas {
namespace {

constexpr int64_t one = 1;

// Read as 32 bits this length is 1; as 64 it is negative, and a dot product is then 0.
constexpr auto ambiguous_length = static_cast<int64_t>(0xFFFFFFFF00000001);

// Whether a Fortran dot product takes `length` as 1 and returns a Real.
template <class Real>
bool gives_known_product(void* dot, int64_t length) {
  const Real x = 2;
  const Real y = 3;
  using Dot = Real(const void*, const void*, const void*, const void*, const void*);
  return reinterpret_cast<Dot*>(dot)(&length, &x, &one, &y, &one) == 6;
}

int probe_bits(const loader::SharedObject& object, const Scheme& scheme, bool is_well_known) {
  // Fortran if possible: CBLAS may call it by name, and so reach another library.
  if (!scheme.has_fortran) {
    const double x = 2;
    const double y = 3;
    using Dot = double(int64_t, const double*, int64_t, const double*, int64_t);
    const auto dot = object.function<Dot>(scheme.c("cblas_ddot").c_str());
    return dot(ambiguous_length, &x, 1, &y, 1) == 6 ? 32 : 64;
  }
  void* ilaver = is_well_known ? nullptr : object.symbol(scheme.fortran("ilaver").c_str());
  return ilaver != nullptr ? bits_of_ilaver(ilaver)
                           : bits_of_ddot(object.symbol(scheme.fortran("ddot").c_str()));
}

}  // namespace

int bits_of_ilaver(void* ilaver) {
  int64_t major = -1;
  int64_t minor = -1;
  int64_t patch = -1;
  reinterpret_cast<void (*)(int64_t*, int64_t*, int64_t*)>(ilaver)(&major, &minor, &patch);
  return major < 0 ? 32 : 64;
}

bool is_ddot_right(void* ddot) { return gives_known_product<double>(ddot, one); }

int bits_of_ddot(void* ddot) {
  return gives_known_product<double>(ddot, ambiguous_length) ? 32 : 64;
}

bool returns_float_as_double(void* sdot) { return !gives_known_product<float>(sdot, one); }

// The first pointer is either the length 0 or the place for the result.
bool returns_complex_by_argument(void* zdotc) {
  constexpr int64_t canary = 0x5afe;
  alignas(16) std::array<int64_t, 2> first{0, canary};
  alignas(16) const std::array<int64_t, 2> zeros{};
  using Dot = void(void*, const void*, const void*, const void*, const void*, const void*);
  reinterpret_cast<Dot*>(zdotc)(&first, &zeros, &zeros, &zeros, &zeros, &zeros);
  return first[1] != canary;
}

Convention probe_convention(const loader::SharedObject& object, const Scheme& scheme,
                            const Overrides& overrides, bool is_well_known) {
  Convention convention = overrides.returns.value_or(Convention{});
  if (scheme.has_fortran && !overrides.returns) {
    const auto find = [&](auto name) { return object.symbol(scheme.fortran(name).c_str()); };
    convention.returns_float_as_double = returns_float_as_double(find("sdot"));
    convention.returns_complex_by_argument = returns_complex_by_argument(find("zdotc"));
  }
  convention.bits = overrides.bits ? *overrides.bits : probe_bits(object, scheme, is_well_known);
  return convention;
}

}  // namespace latebind::detail::blas
