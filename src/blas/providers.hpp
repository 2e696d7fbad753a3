// The providers that hold LAPACK as well as BLAS.
#pragma once

#include "loader/catalog.hpp"

namespace latebind::detail::blas {

inline constexpr const char* mkl_marker = "MKL_Get_Version_String";

inline constexpr loader::Provider mkl{
    .name = "mkl",
    .sonames = "libmkl_rt.so.3 libmkl_rt.so.2 libmkl_rt.so.1 libmklml_intel.so libmklml_gnu.so",
    .markers = mkl_marker,
    .variables = "MKLROOT",
    .prefix_subfolders = "lib/intel64",
    .usual_prefixes = "/opt/intel/oneapi/mkl/latest /opt/intel/mkl"};

inline constexpr loader::Provider openblas{
    .name = "openblas",
    .sonames =
        "libopenblas.so.0 libopenblas64.so.0 libopenblas64_.so.0 libscipy_openblas.so "
        "libscipy_openblas64_.so libopenblasp-r0.so libopenblas64_p-r0.so",
    .markers =
        "openblas_get_config openblas_get_config64_ scipy_openblas_get_config "
        "scipy_openblas_get_config64_",
    .variables = "OpenBLAS_HOME OPENBLAS_HOME EBROOTOPENBLAS",
    .wheels = "scipy_openblas32 scipy.libs scipy_openblas64 numpy.libs",
    .system_subfolders = "openblas-pthread openblas-openmp openblas-serial",
    .usual_prefixes = "/opt/OpenBLAS"};

inline constexpr loader::Provider flexiblas{.name = "flexiblas",
                                            .sonames = "libflexiblas.so.3 libflexiblas64.so.3",
                                            .markers = "flexiblas_get_version",
                                            .variables = "EBROOTFLEXIBLAS"};

}  // namespace latebind::detail::blas
