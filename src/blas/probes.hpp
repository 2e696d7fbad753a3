#pragma once

#include "blas/naming.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::blas {

// Learns the conventions by calls that are safe under all of them. One vendor ends the process on a
// negative length, so a provider that is not `well_known` is asked through LAPACK if it has that.
Convention probe_convention(const loader::SharedObject& object, const Scheme& scheme,
                            const Overrides& overrides, bool is_well_known);

}  // namespace latebind::detail::blas
