#pragma once

#include "dispatch/api.hpp"
#include "latebind/blas_table.h"

namespace latebind::detail::blas {

using Table = latebind_blas_table;

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding();
};

[[gnu::visibility("hidden")]] extern Table slots;
extern dispatch::Api api;
extern const loader::Examiner examiner;

}  // namespace latebind::detail::blas
