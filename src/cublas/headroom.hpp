#pragma once

#include "loader/contents.hpp"

namespace latebind::detail::cublas {

// cuBLAS's constructors crash if malloc fails. So under a limit on memory, this gives up the search
// for now unless there is room for the files and for what they allocate.
void require_room_to_load(const loader::Contents& contents);

}  // namespace latebind::detail::cublas
