#pragma once

#include "apis/blas/naming.hpp"
#include "loader/shared_object.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {

// Each asks the Fortran routine of that name, by a call that is safe under every convention.
int bits_of_ilaver(void* ilaver);
bool is_ddot_right(void* ddot);
int bits_of_ddot(void* ddot);
bool returns_float_as_double(void* sdot);
bool returns_complex_by_argument(void* zdotc);

// Learns the conventions that the user did not give. One vendor ends the process on a
// negative length, so a provider that is not well known is asked through LAPACK if it has that.
Convention probe_convention(const loader::SharedObject& object, const Scheme& scheme,
                            const Overrides& overrides, bool is_well_known);

// Has each interface compute a tiny problem of levels 1 and 3, whose result is exact.
loader::Problem find_wrong_answer(const Symbols& symbols);

// From a function that gives a version as three integers, as ilaver does.
template <class Integer>
std::string version_from(void (*get)(Integer*, Integer*, Integer*)) {
  Integer major = 0;
  Integer minor = 0;
  Integer patch = 0;
  get(&major, &minor, &patch);
  return concat(major, ".", minor, ".", patch);
}

}  // namespace latebind::detail::blas
