#pragma once

#include "apis/nccl/api.hpp"

namespace latebind::detail::nccl {

// Fills in the newer functions that the provider lacks and that older ones can imitate exactly.
void add_emulations(Binding& binding, bool uses_cuda);

}  // namespace latebind::detail::nccl
