// Which MPI a library is, and whether the launcher can start it.
#pragma once

#include <optional>
#include <vector>

#include "loader/api_spec.hpp"

namespace latebind::detail::mpi {

enum class Abi { mpich, open_mpi, standard };

bool is_intel(const loader::ElfInfo& elf);

// From what it exports, since a soname proves nothing. Empty if it is none that we can call.
std::optional<Abi> abi_of(const loader::ElfInfo& elf);

// Rejects an unknown ABI, a link-time stub, and a library that would not find its peers under this
// launcher.
loader::Problem screen(const loader::ElfInfo& elf, const loader::Provider& provider,
                       const loader::Settings& settings);

// The installation to search before any other place, if there is one.
std::vector<loader::Place> launcher_prefix();

}  // namespace latebind::detail::mpi
