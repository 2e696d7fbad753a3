#pragma once

#include <functional>

#include "latebind/generated/blas_api.inc"

namespace latebind::detail::blas {

struct Threads {
  std::function<int()> get = [] { return 1; };
  std::function<void(int)> set = [](int) {};
};

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding() : TableBinding(function_names, failing_calls) {}

  Threads threads;
};

}  // namespace latebind::detail::blas
