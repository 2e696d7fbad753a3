#pragma once

#include "apis/blas/backend.hpp"
#include "loader/report.hpp"

namespace latebind::detail::blas {

// Has each interface compute a tiny problem of levels 1 and 3, whose result is exact.
loader::Problem find_wrong_answer(const Symbols& symbols);

}  // namespace latebind::detail::blas
