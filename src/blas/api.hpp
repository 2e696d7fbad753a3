#pragma once

#include <functional>

#include "dispatch/api.hpp"
#include "latebind/blas_table.h"

namespace latebind::detail::blas {

using Table = latebind_blas_table;

inline constexpr dispatch::FunctionName function_names[] = {
#include "latebind/generated/blas_function_names.inc"
};

struct Threads {
  std::function<int()> get = [] { return 1; };
  std::function<void(int)> set = [](int) {};
};

class Binding : public dispatch::TableBinding<Table> {
 public:
  explicit Binding(const Table& table) : TableBinding(function_names, table) {}

  Threads threads;
};

[[gnu::visibility("hidden")]] extern Table slots;
extern dispatch::Api api;
extern const loader::Examiner examiner;

}  // namespace latebind::detail::blas
