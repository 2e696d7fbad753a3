// Calls that cannot be served, and the two functions that explain them.
#pragma once

#include "apis/nccl/api.hpp"

namespace latebind::detail::nccl {

// The error being explained may be a later one of the provider's, so the text claims no more.
inline constexpr std::string_view refusal_preface =
    "invalid usage. The last call that latebind refused: ";

// Records why, for last_error, and returns the code for it. `text` is never freed.
ncclResult_t refuse_with(const char* text) noexcept;

const char* error_string(ncclResult_t result);
const char* last_error(ncclComm_t comm);

}  // namespace latebind::detail::nccl
