// A process may hold several copies of latebind, one in each module that links it statically.
// Handles pass between modules, so the first copy to find an MPI owns it and the others call that
// copy's functions.
#pragma once

#include "apis/mpi/binding.hpp"

namespace latebind::detail::mpi {

// The file of an MPI, told apart from others by the address of its MPI_Init. Null is the built-in.
using Identity = const void*;

// If another copy owns the process's MPI and that is `identity`, a binding to the owner's
// functions; if it is another MPI, a rejection. Null if this copy is the owner, and is to make its
// own. It is also a rejection if that MPI could not use an early info object.
loader::Expected<std::unique_ptr<Binding>> join_owner(Identity identity);

// Counts an info object that this copy makes while it has no MPI. False, and nothing is counted, if
// the process has an MPI by now.
bool add_early_info_object();
void remove_early_info_object();

// Sends every call of every copy to `function`, except the questions that are always legal.
void redirect_all_copies(dispatch::Entry function) noexcept;

// For the stub, whose copy is a provider to the others. Call it before the first search.
void keep_copy_private();

}  // namespace latebind::detail::mpi
