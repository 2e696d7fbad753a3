#pragma once

#include "apis/blas/backend.hpp"

namespace latebind::detail::blas {

// Computes a valid call of gemm's relatives with the backend's gemm. False for any other routine.
bool compose_from_gemm(const Backend& backend, const Call& call);

}  // namespace latebind::detail::blas
