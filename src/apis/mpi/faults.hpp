// The providers' own faults, and the functions that are called in place of the faulty ones.
#pragma once

#include <string_view>

#include "apis/mpi/binding.hpp"

namespace latebind::detail::mpi {

// `banner` is what MPI_Get_library_version gives. The corrections call the binding's `inner`.
void correct_faults(Binding& binding, std::string_view banner);

// Rounds the sizes up, while MPI_WIN_SIZE gives the size that was asked for.
void pad_allocated_windows(Table& table);

// Whether MPI_Session_finalize has ever succeeded.
inline constinit std::atomic<bool> has_finalised_session = false;

}  // namespace latebind::detail::mpi
