#pragma once

#include "dispatch/api.hpp"
#include "latebind/compat/nccl/nccl.h"
#include "latebind/nccl_table.h"

namespace latebind::detail::nccl {

using Table = latebind_nccl_table;

inline constexpr dispatch::FunctionName function_names[] = {
#include "latebind/generated/nccl_function_names.inc"
};

inline constexpr char first_versions[][8] = {
#include "latebind/generated/nccl_first_versions.inc"
};

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding();

  // The provider's own, where ours stand in front of them in the table.
  const char* (*native_error_string)(ncclResult_t) = nullptr;
  const char* (*native_last_error)(ncclComm_t) = nullptr;
};

[[gnu::visibility("hidden")]] extern Table slots;
extern dispatch::Api api;
extern const loader::Examiner examiner;

inline const Binding& current() { return static_cast<const Binding&>(api.current()); }

}  // namespace latebind::detail::nccl
