#pragma once

#include "latebind/compat/nccl/nccl.h"
#include "latebind/generated/nccl_api.inc"
#include "loader/text.hpp"

namespace latebind::detail::nccl {

inline constexpr char first_versions[][8] = {
#include "latebind/generated/nccl_first_versions.inc"
};

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding() : TableBinding(function_names, failing_calls) {}

  // The provider's own, where ours stand in front of them in the table.
  const char* (*native_error_string)(ncclResult_t) = nullptr;
  const char* (*native_last_error)(ncclComm_t) = nullptr;

  // The table without the checks of configs, and the version whose config members it reads.
  Table unchecked{};
  int config_version = 0;
};

// "2.18.1" for 21801.
inline std::string version_of(int code) {
  const int major_unit = code < 10000 ? 1000 : 10000;
  return concat(code / major_unit, ".", code % major_unit / 100, ".", code % 100);
}

inline const Binding& current() { return static_cast<const Binding&>(api.current()); }

}  // namespace latebind::detail::nccl
