// The standard ABI gives MPI_DISTRIBUTE_DFLT_DARG the value 19, which is also a legal block length.
// latebind's is negative. This converts wherever the other side takes 19 for the default.
#pragma once

#include "apis/mpi/binding.hpp"

namespace latebind::detail::mpi {

// For a provider with the standard ABI, whose functions are in the binding's `inner`.
void adapt_darray_to_standard_abi(Table& table);

// The same, for Intel MPI, which gets some layouts wrong.
void correct_intel_darray(Table& table);

// Serves the `_v1` functions. Their callers may mean either by 19, so it is refused if that
// matters.
void serve_superseded_darray(Binding& binding);

// Makes the table take and give 19 for the default, as a library with the standard ABI must.
void offer_darray_with_standard_abi(Table& table);

}  // namespace latebind::detail::mpi
