// Where BLAS lives.
#include "blas/api.hpp"

#include "blas/providers.hpp"
#include "config.hpp"

namespace latebind::detail::blas {
namespace {

constexpr loader::Provider providers[] = {
    mkl,
    openblas,
    flexiblas,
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

std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&) {
  return std::make_unique<Binding>();
}

}  // namespace

constinit dispatch::Api api({catalog, function_names, &slots, make_unserved, &failing_calls,
                             fail_call});

void fail_call(size_t index, dispatch::Frame&) { api.fail(index); }

}  // namespace latebind::detail::blas
