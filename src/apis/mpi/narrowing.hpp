#pragma once

#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

// Each `_c` function, done by its plain form if the numbers fit. The other members are null.
Table narrowing_table();

}  // namespace latebind::detail::mpi
