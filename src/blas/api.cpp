// Where BLAS lives, and its slots.
#include "blas/api.hpp"

#include <cmath>

#include "config.hpp"
#include "dispatch/failure.hpp"

namespace latebind::detail::blas {
namespace {

constexpr loader::Provider providers[] = {
    {.name = "mkl",
     .sonames = "libmkl_rt.so.3 libmkl_rt.so.2 libmkl_rt.so.1 libmklml_intel.so libmklml_gnu.so",
     .markers = "MKL_Get_Version_String",
     .variables = "MKLROOT",
     .usual_prefixes = "/opt/intel/oneapi/mkl/latest /opt/intel/mkl"},
    {.name = "openblas",
     .sonames = "libopenblas.so.0 libopenblas64.so.0 libopenblas64_.so.0 libscipy_openblas.so "
                "libscipy_openblas64_.so libopenblasp-r0.so libopenblas64_p-r0.so",
     .markers = "openblas_get_config openblas_get_config64_ scipy_openblas_get_config "
                "scipy_openblas_get_config64_",
     .variables = "OpenBLAS_HOME OPENBLAS_HOME EBROOTOPENBLAS",
     .wheels = "scipy_openblas32 scipy.libs scipy_openblas64 numpy.libs",
     .system_subfolders = "openblas-pthread openblas-openmp openblas-serial",
     .usual_prefixes = "/opt/OpenBLAS"},
    {.name = "flexiblas",
     .sonames = "libflexiblas.so.3 libflexiblas64.so.3",
     .markers = "flexiblas_get_version",
     .variables = "EBROOTFLEXIBLAS"},
    // Debian's BLIS hides its own symbols when it stands in as libblas.so.3, but not its
    // extensions.
    {.name = "blis",
     .sonames = "libblis.so.4 libblis64.so.4",
     .markers = "bli_info_get_version_str dgemm_batch_",
     .variables = "EBROOTBLIS",
     .system_subfolders = "blis-openmp blis-pthread blis-serial"},
    {.name = "atlas",
     .sonames = "libsatlas.so.3 libblas.so.3 libf77blas.so.3",
     .markers = "ATL_buildinfo",
     .variables = "Atlas_ROOT_DIR",
     .system_subfolders = "atlas"},
    {.name = "reference",
     .sonames = "libblas.so.3 libblas64.so.3",
     .system_subfolders = "blas blas64"},
    {.name = "gsl", .sonames = "libgslcblas.so.0"},
};

constexpr loader::Catalog catalog{
    .name = "blas",
    .title = "BLAS",
    .variable = "LATEBIND_BLAS",
    .default_selection = "auto,builtin",
    .how_to_install = "install a BLAS (libopenblas0 or conda's openblas)",
    .providers = providers,
    .required_symbols = "",  // They depend on the naming scheme.
    .examiner = config::with_blas ? &examiner : nullptr,
};

void refuse(size_t index) {
  dispatch::fail({"blas", function_names[index].text, api.refuse(index, Level::debug)});
}

struct Failure {
  // If the handler returns, the value is one that cannot pass for an answer.
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments...) {
    refuse(index);
    if constexpr (std::is_class_v<Result>) return {NAN, NAN};
    if constexpr (std::is_floating_point_v<Result>) return NAN;
    if constexpr (std::is_integral_v<Result>) return 0;
  }
};

std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&) {
  return std::make_unique<Binding>(dispatch::table_of<Table, Failure>());
}

}  // namespace

constinit Table slots = dispatch::table_of<Table, dispatch::FirstCall<api, Failure>>();
constinit dispatch::Api api({catalog, function_names, &slots, make_unserved});

}  // namespace latebind::detail::blas
