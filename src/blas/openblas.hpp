#pragma once

#include "loader/contents.hpp"

namespace latebind::detail::blas {

// As it loads, OpenBLAS starts a thread for each processor and gives each a buffer. It raises
// SIGINT if a thread cannot start, and retries for ever if a buffer cannot be mapped.
loader::Objection check_room_for_openblas(const loader::Contents& contents);

}  // namespace latebind::detail::blas
