// The CUDA driver, bound late like everything else.
#pragma once

#include "loader/report.hpp"

namespace latebind::detail::cuda {

// Why no CUDA program can run here, if none can. Does not call cuInit, after which a fork breaks.
loader::Objection check_driver_is_present();

// Why the driver, if there is one, cannot run code built with CUDA `toolkit_version`.
loader::Objection check_driver_supports(std::string_view toolkit_version);

}  // namespace latebind::detail::cuda
