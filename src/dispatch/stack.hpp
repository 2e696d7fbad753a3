#pragma once

#include <functional>

namespace latebind::detail::dispatch {

// Runs `work` on a temporary stack if little is left of this one. A search needs more than the
// call that started it: OpenBLAS's dgemm alone, which gives a known answer, takes 32 KB.
void with_enough_stack(const std::function<void()>& work);

}  // namespace latebind::detail::dispatch
