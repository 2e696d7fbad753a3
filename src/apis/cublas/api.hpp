#pragma once

#include "latebind/generated/cublas_api.inc"

namespace latebind::detail::cublas {

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding() : TableBinding(function_names, failing_calls) {}
};

// For a cuBLAS that is missing or cannot work.
const char* status_name(cublasStatus_t status);
const char* status_string(cublasStatus_t status);

}  // namespace latebind::detail::cublas
