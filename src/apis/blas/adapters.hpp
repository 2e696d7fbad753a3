// The table members that the provider does not have in the caller's form. One function, `adapt`,
// serves them all. A thunk tells it the backend and the member.
#pragma once

#include <memory>

#include "apis/blas/api.hpp"
#include "apis/blas/backend.hpp"

namespace latebind::detail::blas {

// Makes every member of `table` run on the backend, which is kept for good, and gives that. Equal
// backends are kept once. Null if no more thunks can be made.
const Backend* fill_with_adapters(Table& table, std::unique_ptr<Backend> backend);

// Reads the caller's arguments, runs the call and returns its value.
void adapt(const dispatch::Closure* closures, size_t thunk, dispatch::Frame& frame) noexcept
    LATEBIND_IN_ASSEMBLY(blas_adapt);

}  // namespace latebind::detail::blas
