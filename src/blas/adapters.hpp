// The table members that the provider does not have in the caller's form.
#pragma once

#include <optional>

#include "blas/api.hpp"
#include "blas/backend.hpp"
#include "blas/words.hpp"

namespace latebind::detail::blas {

// A function pointer carries no data, so each backend needs adapters of its own.
inline constexpr size_t max_backends = 8;

// A table whose every member runs on `backend`. Equal backends share one; nothing is returned once
// max_backends others have theirs.
std::optional<Table> adapters_for(const Backend& backend);

// Reads the arguments of member `index` of the table, and runs the call.
Value adapt(const Backend& backend, size_t index, const Word* words) noexcept;

}  // namespace latebind::detail::blas
