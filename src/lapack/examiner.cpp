// Decides whether a candidate is a LAPACK that can be called as lapack.h declares it.
#include <algorithm>
#include <array>

#include "blas/api.hpp"
#include "blas/hazards.hpp"
#include "blas/mkl.hpp"
#include "blas/providers.hpp"
#include "lapack/lapacke.hpp"
#include "loader/text.hpp"

namespace latebind::detail::lapack {
namespace {

using loader::Contents;

// SciPy's wheels rename every symbol.
loader::Checked<std::string_view> find_prefix(const Contents& contents) {
  for (const std::string_view prefix : {"", "scipy_"}) {
    const auto is_defined = [&](auto name) { return contents.defines(concat(prefix, name)); };
    if (std::ranges::all_of(words(core_routines), is_defined)) return prefix;
  }
  return loader::Rejection{loader::Result::missing_symbol,
                           concat("it lacks some of ", join(words(core_routines), ", ")),
                           "use a complete LAPACK with 32-bit integers"};
}

loader::Objection screen(const Contents& contents, const loader::Provider&,
                         const loader::Settings&) {
  auto prefix = find_prefix(contents);
  if (!prefix) return prefix.rejection();
  // A probe would leave it global in the process, where it takes the next LAPACK's calls.
  if (contents.soname().starts_with("libmkl_rt") && blas::Mkl::has_wide_integers()) {
    return loader::Rejection{
        loader::Result::wrong_abi,
        "MKL_INTERFACE_LAYER gives it integers of 64 bits, and the program's have 32",
        "take ILP64 out of that variable"};
  }
  return blas::check_before_loading(contents);
}

loader::Probed probe(const loader::SharedObject& object, const Contents& contents,
                     const loader::Provider&, const loader::Catalog& catalog) {
  auto prefix = find_prefix(contents);
  if (!prefix) return prefix.rejection();
  if (auto prepared = blas::prepare_for_calls(object, catalog); !prepared) {
    return prepared.rejection();
  }
  auto library = library_holding(object.symbol(concat(*prefix, "dgesv_").c_str()), *prefix);
  if (!library) return library.rejection();

  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object, *prefix);
  int major = 0;
  int minor = 0;
  int patch = 0;
  binding->table.ilaver_(&major, &minor, &patch);
  binding->version = concat(major, ".", minor, ".", patch);
  if (auto objection = check_own_lapacke(*binding)) return *objection;
  describe_calls(*library, *binding);
  add_lapacke(*binding, *library);
  blas::note_hazards(object, *binding);
  return {std::move(binding)};
}

std::optional<loader::Probed> preview(const loader::SharedObject& object,
                                      const Contents& contents) {
  auto mkl = contents.soname().starts_with("libmkl_rt") ? blas::Mkl::behind(object) : std::nullopt;
  if (!mkl || !mkl->is_untouched()) return std::nullopt;
  if (auto layer = mkl->choose_threading(); !layer) return layer.rejection();
  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object);
  binding->is_preview = true;
  binding->version = mkl->lapack_version();
  const std::string file = loader::file_holding(object.symbol("dgesv_"));
  binding->details = {{"blas", file}, {"lapacke", file}};
  return loader::Probed(std::move(binding));
}

// BLAS is bound first even if it has no LAPACK, since a separate one then finds it under its
// soname.
std::optional<loader::Place> chosen_blas() {
  const dispatch::Binding* blas = blas::api.bind();
  if (blas == nullptr) throw std::bad_alloc();
  const loader::Report& report = blas->report();
  const std::array with_lapack{blas::mkl.name, blas::openblas.name, blas::flexiblas.name};
  if (std::ranges::count(with_lapack, report.provider) == 0) return std::nullopt;
  return loader::Place{report.path, "the chosen BLAS"};
}

}  // namespace

constinit const loader::Examiner examiner{.screen = screen,
                                          .probe = probe,
                                          .first_file = chosen_blas,
                                          .preview = preview,
                                          .may_end_process = blas::may_end_process};

}  // namespace latebind::detail::lapack
