#pragma once

#include "apis/blas/naming.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::blas {

// Each asks the Fortran routine of that name, by a call that is safe under every convention.
int bits_of_ilaver(void* ilaver);
bool computes(void* ddot);
int bits_of_ddot(void* ddot);
bool returns_float_as_double(void* sdot);
bool returns_complex_by_argument(void* zdotc);

// Learns the conventions that the user did not give. One vendor ends the process on a
// negative length, so a provider that is not well known is asked through LAPACK if it has that.
Convention probe_convention(const loader::SharedObject& object, const Scheme& scheme,
                            const Overrides& overrides, bool is_well_known);

// Has each interface compute a tiny problem of levels 1 and 3, whose result is exact.
loader::Problem find_wrong_answer(const Symbols& symbols);

}  // namespace latebind::detail::blas
