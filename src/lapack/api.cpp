// Where LAPACK lives.
#include "lapack/api.hpp"

#include "blas/providers.hpp"
#include "config.hpp"

namespace latebind::detail::lapack {
namespace {

// A separate LAPACK has the markers of whichever BLAS it links, so those say nothing here.
constexpr loader::Provider inside(loader::Provider blas, std::string_view family,
                                  std::string_view sonames) {
  blas.markers = {};
  blas.family = family;
  blas.sonames = sonames;
  return blas;
}

constexpr loader::Provider providers[] = {
    inside(blas::mkl, "libmkl", blas::mkl.sonames),
    inside(blas::openblas, "libopenblas libscipy_openblas",
           "libopenblas.so.0 libscipy_openblas.so libopenblasp-r0.so"),
    inside(blas::flexiblas, "libflexiblas", "libflexiblas.so.3"),
    {.name = "atlas",
     .sonames = "liblapack.so.3",
     .family = "libatlas libsatlas libtatlas",
     .variables = "Atlas_ROOT_DIR",
     .system_subfolders = "atlas"},
    {.name = "reference",
     .sonames = "liblapack.so.3",
     .variables = "LAPACK_ROOT EBROOTLAPACK",
     .system_subfolders = "lapack"},
};

constexpr loader::Catalog catalog{
    .name = "lapack",
    .title = "LAPACK",
    .variable = "LATEBIND_LAPACK",
    .default_selection = "auto",
    .how_to_install = "install a LAPACK (libopenblas0, liblapack3 or conda's openblas)",
    .providers = providers,
    .required_symbols = "",  // They may have a prefix.
    .examiner = config::with_lapack ? &examiner : nullptr,
};

std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&) {
  return std::make_unique<Binding>();
}

template <class Complex, class Real>
Complex make_complex(Real real, Real imaginary) {
  return {real, imaginary};
}

}  // namespace

constinit dispatch::Api api({catalog, function_names, &slots, make_unserved, &failing_calls,
                             fail_call});

Binding::Binding() : TableBinding(function_names, failing_calls) {
  serve(table.lapack_make_complex_float, make_complex);
  serve(table.lapack_make_complex_double, make_complex);
}

}  // namespace latebind::detail::lapack
