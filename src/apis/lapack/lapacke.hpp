#pragma once

#include "apis/lapack/api.hpp"
#include "apis/lapack/callees.hpp"

namespace latebind::detail::lapack {

// The LAPACKE inside a LAPACK, if it has one, must give a known answer too.
loader::Problem find_own_lapacke_problem(const Binding& binding);

// Where the LAPACK has no LAPACKE, seeks a separate one and has it call this LAPACK. Adds the
// detail "lapacke", and a note if there is none or it calls another.
void add_lapacke(Binding& binding, const Library& library);

}  // namespace latebind::detail::lapack
