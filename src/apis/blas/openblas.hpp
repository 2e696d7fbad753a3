#pragma once

#include "loader/elf_info.hpp"

namespace latebind::detail::blas {

// As it loads, OpenBLAS starts a thread for each processor and gives each a buffer. It raises
// SIGINT if a thread cannot start, and retries for ever if a buffer cannot be mapped.
loader::Problem find_shortage_for_openblas(const loader::ElfInfo& elf);

}  // namespace latebind::detail::blas
