// What each vendor offers beside BLAS: its version, and control of its threads.
#pragma once

#include "blas/api.hpp"
#include "blas/naming.hpp"
#include "loader/contents.hpp"

namespace latebind::detail::blas {

// Sets the version, the threads, and the detail "threading".
void describe_vendor(Binding& binding, const loader::SharedObject& object, const Scheme& scheme,
                     std::string_view provider);

// libmkl_rt loads the rest of MKL at its first call, and ends the process if it cannot.
loader::Objection check_mkl_is_whole(const loader::Contents& contents);

}  // namespace latebind::detail::blas
