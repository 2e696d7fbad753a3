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
  explicit Binding(const Table& table) : TableBinding(function_names, table) {}

  Threads threads;
};

}  // namespace latebind::detail::blas
