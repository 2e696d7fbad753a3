#pragma once

#include "blas/backend.hpp"
#include "loader/report.hpp"

namespace latebind::detail::blas {

// Has each interface compute a tiny problem of levels 1 and 3, whose result is exact.
loader::Objection check_known_answers(const Symbols& symbols);

}  // namespace latebind::detail::blas
