// The OpenMP runtimes in the process. Two of them share names such as omp_get_thread_num, and a
// library that starts its threads with one and counts them with the other computes wrong results.
#pragma once

#include "loader/host.hpp"

namespace latebind::detail::blas {

// Intel's and LLVM's are one runtime, which also has GNU's entry points.
enum class OpenMp { none, gnu, intel, unknown };

// The one whose names a newly loaded library would get.
OpenMp global_openmp();

// The first that is loaded, whether or not it is global; null if none is.
const loader::LoadedObject* resident_openmp(const loader::Host& host, OpenMp kind);

}  // namespace latebind::detail::blas
