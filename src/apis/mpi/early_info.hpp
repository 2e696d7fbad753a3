#pragma once

#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

// The info functions for when there is no provider.
void serve_early_info(Table& table);

}  // namespace latebind::detail::mpi
