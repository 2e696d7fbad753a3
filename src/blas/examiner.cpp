// Makes a table of any BLAS: its own functions where their form fits, and adapters elsewhere.
#include "blas/adapters.hpp"
#include "blas/builtin/choice.hpp"
#include "blas/hazards.hpp"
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
    case Operation::gemmt:
      return storage = concat(routine.name, "r");
    case Operation::gemmtr:
      return {routine.name, sizeof("sgemmt") - 1};
    case Operation::bgemm:
      return "gemm_bf16bf16f32";
    case Operation::gemm_bf16bf16f32:
      return "sbgemm";
    default:
      return {};
  }
}

void look_up(Symbols& symbols, const SharedObject& object, const Scheme& scheme,
             const Quirks& quirks) {
  for (size_t index = 0; index < std::size(routines); ++index) {
    const Routine& routine = routines[index];
    if (std::ranges::count(quirks.faulty, routine.operation) > 0) continue;
    const char* ending = routine.is_complex(routine.result) ? "_sub" : "";
    std::string storage;
    for (const std::string_view name :
         {std::string_view(routine.name), other_name(routine, storage)}) {
      if (name.empty()) continue;
      if (scheme.has_fortran && routine.has_fortran_form && !symbols.fortran[index]) {
        symbols.fortran[index] = object.symbol(scheme.fortran(name).c_str());
      }
      if (scheme.has_cblas && !symbols.cblas[index]) {
        const char* start = routine.operation == Operation::axpby ? quirks.axpby_prefix : "cblas_";
        symbols.cblas[index] = object.symbol(scheme.c(concat(start, name, ending)).c_str());
      }
    }
  }
}

// The provider's function, if the caller can jump straight to it.
void* native_function(const Backend& backend, Form form, const Quirks& quirks) {
  const Symbols& symbols = form.bits == 64 ? backend.wide : backend.narrow;
  const Routine& routine = routines[form.routine];
  if (form.language == Language::cblas) {
    const bool has_narrow_index = form.bits == 32 && quirks.has_narrow_index;
    return routine.result == Kind::index && has_narrow_index ? nullptr
                                                             : symbols.cblas[form.routine];
  }
  const bool returns_real = routine.result == Kind::scalar || routine.result == Kind::real;
  const bool is_unlike_gfortran =
      routine.is_complex(routine.result)
          ? symbols.convention.returns_complex_by_argument
          : returns_real && routine.is_single() && symbols.convention.returns_float_as_double;
  return is_unlike_gfortran ? nullptr : symbols.fortran[form.routine];
}

Checked<std::unique_ptr<Binding>> bind(Backend& backend, const Quirks& quirks) {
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
    void* native = index < helper_count
                       ? nullptr
                       : native_function(backend, forms[index - helper_count], quirks);
    binding->serve(index,
                   native ? reinterpret_cast<dispatch::Entry>(native) : binding->entries()[index]);
  }
  return binding;
}

bool has_stray_cblas(const SharedObject& object, const Scheme& scheme, const Quirks& quirks) {
  if (!scheme.has_fortran || quirks.has_direct_cblas) return false;
  const std::string dgemm = scheme.fortran("dgemm");
  return object.bound_symbol(dgemm.c_str()) != object.symbol(dgemm.c_str());
}

// Returns the width of the scheme's integers.
int add_symbols(Backend& backend, const SharedObject& object, Scheme scheme,
                const Overrides& overrides, const loader::Provider& provider) {
  const Quirks& quirks = quirks_of(provider.name);
  if (has_stray_cblas(object, scheme, quirks)) scheme.has_cblas = false;
  const Convention convention =
      probe_convention(object, scheme, overrides, !provider.markers.empty());
  Symbols& symbols = convention.bits == 64 ? backend.wide : backend.narrow;
  symbols.convention = convention;
  look_up(symbols, object, scheme, quirks);
  return convention.bits;
}

loader::Probed probe(const SharedObject& object, const loader::Contents&,
                     const loader::Provider& provider, const loader::Catalog& catalog) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto schemes =
      find_schemes(*overrides, [&](auto& name) { return object.symbol(name.c_str()) != nullptr; });
  if (!schemes) return schemes.rejection();

  if (auto objection = check_insides(object, catalog)) return *objection;

  const Quirks& quirks = quirks_of(provider.name);
  Backend backend;
  backend.has_wide_offsets = quirks.has_wide_offsets;
  const Scheme& scheme = schemes->front();
  const int bits = add_symbols(backend, object, scheme, *overrides, provider);
  const bool are_wide_names_sound =
      !quirks.widths_need_intel_returns || backend.narrow.convention.returns_complex_by_argument;
  const bool has_both_widths = bits == 32 && schemes->size() > 1 && are_wide_names_sound;
  if (has_both_widths) {
    overrides->bits = 64;
    add_symbols(backend, object, schemes->back(), *overrides, provider);
  }

  auto binding = bind(backend, quirks);
  if (!binding) return binding.rejection();
  Table& table = (*binding)->table;
  if (void* own = bits == 32 ? object.symbol(scheme.fortran("xerbla").c_str()) : nullptr) {
    table.xerbla_ = reinterpret_cast<decltype(table.xerbla_)>(own);
  }
  (*binding)->details.push_back({"integer_width", has_both_widths ? "32 and 64" : concat(bits)});
  describe_vendor(**binding, object, scheme, quirks);
  warn_of_openmp(object, **binding);
  return {std::move(*binding)};
}

loader::Probed make_builtin() {
  Backend backend;
  auto binding = bind(backend, {});
  if (!binding) return binding.rejection();
  (*binding)->version = config::version;
  (*binding)->details = {
      {"integer_width", "32 and 64"}, {"threading", "none"}, {"kernel", backend.kernels->name}};
  return {std::move(*binding)};
}

}  // namespace

constinit const loader::Examiner examiner{
    .screen = screen, .probe = probe, .builtin = make_builtin};

}  // namespace latebind::detail::blas
