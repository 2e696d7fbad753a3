#pragma once

#include "engines/blas/call.hpp"

namespace latebind::detail::blas {

// As the reference gives it: "DGEMM ".
std::string name_for_xerbla(const Routine& routine);

bool is_valid(const Call& call);

// Checks a call that latebind is about to compute itself. A bad argument goes to the program's
// xerbla_, and the result is false; if it has none, a Refusal is thrown.
bool validate(const Call& call);

}  // namespace latebind::detail::blas
