// Makes a table of any BLAS: its own functions where their form fits, and adapters elsewhere.
#include "blas/adapters.hpp"
#include "blas/builtin/choice.hpp"
#include "blas/probes.hpp"
#include "blas/vendors.hpp"
#include "config.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::Checked;
using loader::SharedObject;

Checked<Overrides> read_overrides() {
  return parse_overrides(loader::environment("LATEBIND_BLAS_ABI"));
}

loader::Objection screen(const loader::Contents& contents, const loader::Provider&,
                         const loader::Settings&) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto schemes = find_schemes(*overrides, [&](auto& name) { return contents.defines(name); });
  return schemes ? check_mkl_is_whole(contents) : schemes.rejection();
}

// Routines that vendors know by different names.
std::string_view other_name(const Routine& routine, std::string& storage) {
  switch (routine.operation) {
    case Operation::gemmt: return storage = concat(routine.name, "r");
    case Operation::gemmtr: return std::string_view(routine.name, sizeof("sgemmt") - 1);
    case Operation::bgemm: return "gemm_bf16bf16f32";
    case Operation::gemm_bf16bf16f32: return "sbgemm";
    default: return {};
  }
}

void look_up(Symbols& symbols, const SharedObject& object, const Scheme& scheme) {
  for (size_t index = 0; index < std::size(routines); ++index) {
    const Routine& routine = routines[index];
    const char* ending = routine.is_complex(routine.result) ? "_sub" : "";
    std::string storage;
    for (const std::string_view name : {std::string_view(routine.name), other_name(routine, storage)}) {
      if (name.empty()) continue;
      if (scheme.has_fortran && routine.has_fortran_form && !symbols.fortran[index]) {
        symbols.fortran[index] = object.symbol(scheme.fortran(name).c_str());
      }
      if (scheme.has_cblas && !symbols.cblas[index]) {
        symbols.cblas[index] = object.symbol(scheme.c(concat("cblas_", name, ending)).c_str());
      }
    }
  }
}

// The provider's function, if the caller can jump straight to it.
void* native_function(const Backend& backend, Form form, std::string_view provider) {
  const Symbols& symbols = form.bits == 64 ? backend.wide : backend.narrow;
  const Routine& routine = routines[form.routine];
  if (form.language == Language::cblas) {
    // These return an int where CBLAS says size_t.
    const bool has_narrow_index = form.bits == 32 && (provider == "atlas" || provider == "blis");
    return routine.result == Kind::index && has_narrow_index ? nullptr : symbols.cblas[form.routine];
  }
  const bool returns_real = routine.result == Kind::scalar || routine.result == Kind::real;
  const bool is_unlike_gfortran =
      routine.is_complex(routine.result)
          ? symbols.convention.returns_complex_by_argument
          : returns_real && routine.is_single() && symbols.convention.returns_float_as_double;
  return is_unlike_gfortran ? nullptr : symbols.fortran[form.routine];
}

Checked<std::unique_ptr<Binding>> bind(Backend& backend, std::string_view provider) {
  auto kernels = builtin::choose_kernels();
  if (!kernels) return kernels.rejection();
  backend.kernels = *kernels;
  const auto adapters = adapters_for(backend);
  if (!adapters) {
    return loader::Rejection{loader::Result::over_limit,
                             concat("the process has used ", max_backends, " other BLAS libraries"),
                             "compare fewer in one process"};
  }
  auto binding = std::make_unique<Binding>(*adapters);
  for (size_t index = 0; index < std::size(function_names); ++index) {
    void* native = index < helper_count ? nullptr : native_function(backend, forms[index - helper_count], provider);
    binding->serve(index, native ? reinterpret_cast<dispatch::Entry>(native) : binding->entries()[index]);
  }
  return binding;
}

loader::Probed probe(const SharedObject& object, const loader::Contents&,
                     const loader::Provider& provider) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto schemes = find_schemes(*overrides, [&](auto& name) { return object.symbol(name.c_str()) != nullptr; });
  if (!schemes) return schemes.rejection();

  Backend backend;
  std::vector<std::string> widths;
  for (Scheme& scheme : *schemes) {
    // Other vendors' CBLAS calls Fortran by name, and so would reach a BLAS that the program links.
    const bool is_self_contained = provider.name == "openblas" || provider.name == "mkl";
    const std::string dgemm = scheme.fortran("dgemm");
    if (scheme.has_fortran && !is_self_contained && object.bound_symbol(dgemm.c_str()) != object.symbol(dgemm.c_str())) {
      scheme.has_cblas = false;
    }
    if (!widths.empty()) overrides->bits = 64;
    const Convention convention = probe_convention(object, scheme, *overrides, !provider.markers.empty());
    if (!widths.empty() && widths.front() == "64") break;
    Symbols& symbols = convention.bits == 64 ? backend.wide : backend.narrow;
    symbols.convention = convention;
    look_up(symbols, object, scheme);
    widths.push_back(concat(convention.bits));
  }

  auto binding = bind(backend, provider.name);
  if (!binding) return binding.rejection();
  const Scheme& first = schemes->front();
  if (first.has_fortran && widths.front() == "32") {
    Table& table = (*binding)->table;
    if (auto* own = object.function<std::remove_pointer_t<decltype(table.xerbla_)>>(first.fortran("xerbla").c_str())) {
      table.xerbla_ = own;
    }
  }
  (*binding)->details.push_back({"integer_width", join(widths, " and ")});
  describe_vendor(**binding, object, first);
  return {std::move(*binding)};
}

loader::Probed make_builtin() {
  Backend backend;
  auto binding = bind(backend, "builtin");
  if (!binding) return binding.rejection();
  (*binding)->version = config::version;
  (*binding)->details = {{"integer_width", "32 and 64"}, {"threading", "none"}, {"kernel", backend.kernels->name}};
  return {std::move(*binding)};
}

}  // namespace

constinit const loader::Examiner examiner{.screen = screen, .probe = probe, .builtin = make_builtin};

}  // namespace latebind::detail::blas
