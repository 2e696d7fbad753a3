// A row-major matrix is the transpose of the column-major one in the same memory, so each
// row-major call has a column-major equal.
#pragma once

#include "engines/blas/call.hpp"

namespace latebind::detail::blas {

// Any other layout comes back unchanged.
Call to_column_major(Call call);

}  // namespace latebind::detail::blas
