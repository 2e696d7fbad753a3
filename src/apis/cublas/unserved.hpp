// Calls that cannot be served, and the functions that explain them.
#pragma once

#include "apis/cublas/api.hpp"

namespace latebind::detail::cublas {

// For a cuBLAS that is missing or cannot work.
const char* status_name(cublasStatus_t status);
const char* status_string(cublasStatus_t status);

}  // namespace latebind::detail::cublas
