// NCCL drops the members of a config that are newer than itself. Here they are refused or logged.
#pragma once

#include "apis/nccl/api.hpp"

namespace latebind::detail::nccl {

// Puts a check in front of each function that takes a config, unless the provider knows every
// member. It comes last, after the emulations.
void add_config_checks(Binding& binding, int version_code);

}  // namespace latebind::detail::nccl
