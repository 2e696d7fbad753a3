// How a sound provider can still bring a process down, whether it serves BLAS or LAPACK.
#pragma once

#include "loader/catalog.hpp"
#include "loader/contents.hpp"

namespace latebind::detail::blas {

// libmkl_rt loads the rest of MKL at its first call, and ends the process if it cannot.
loader::Objection check_mkl_is_whole(const loader::Contents& contents);

// Another build of the same provider, linked by the program, would replace its inner functions.
loader::Objection check_insides(const loader::SharedObject& object, const loader::Catalog& catalog);

void warn_of_openmp(const loader::SharedObject& object, loader::Accepted& accepted);

}  // namespace latebind::detail::blas
