// What stands between a caller and an NCCL that is older than its header.
#pragma once

#include "apis/nccl/api.hpp"

namespace latebind::detail::nccl {

// Fills in the newer functions that the provider lacks and that older ones can imitate exactly.
void add_emulations(Binding& binding, bool uses_cuda);

// Puts a check in front of each function that takes a config, unless the provider knows every
// member. It comes last, after the emulations.
void add_config_checks(Binding& binding, int version_code);

}  // namespace latebind::detail::nccl
