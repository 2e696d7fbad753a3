#pragma once

#include "latebind/generated/cublas_api.inc"

namespace latebind::detail::cublas {

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding() : TableBinding(function_names, failing_calls) {}
};

}  // namespace latebind::detail::cublas
