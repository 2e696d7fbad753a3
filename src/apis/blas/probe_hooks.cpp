// Makes a table of any BLAS: its own functions where their form fits, and adapters elsewhere.
#include "apis/blas/adapters.hpp"
#include "apis/blas/hazards.hpp"
#include "apis/blas/kernel_choice.hpp"
#include "apis/blas/mkl.hpp"
#include "apis/blas/probes.hpp"
#include "apis/blas/shortcuts.hpp"
#include "apis/blas/vendors.hpp"
#include "config.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::Expected;
using loader::SharedObject;

Expected<Overrides> read_overrides() {
  return parse_overrides(loader::environment("LATEBIND_BLAS_ABI"));
}

loader::Problem screen(const loader::ElfInfo& elf, const loader::Provider&,
                       const loader::Settings&) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto scheme = find_scheme(*overrides, [&](auto& name) { return elf.defines(name); });
  return scheme ? find_load_hazard(elf) : scheme.rejection();
}

Defines defined_in(const SharedObject& object) {
  return [&](const std::string& name) { return object.symbol(name.c_str()) != nullptr; };
}

// Routines that vendors know by different names.
std::string other_name(const Routine& routine) {
  switch (routine.operation) {
    case Operation::gemmt:
      return concat(routine.name, "r");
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
    const char* start = routine.operation == Operation::axpby ? quirks.axpby_prefix : "cblas_";
    const auto try_name = [&](std::string_view name) {
      if (scheme.has_fortran && routine.has_fortran_form && !symbols.fortran[index])
        symbols.fortran[index] = object.symbol(scheme.fortran(name).c_str());
      if (scheme.has_cblas && !symbols.cblas[index])
        symbols.cblas[index] = object.symbol(scheme.c(concat(start, name, ending)).c_str());
    };
    try_name(routine.name);
    if (const std::string name = other_name(routine); !name.empty()) try_name(name);
  }
}

bool is_wrong_when_trivial(Form form, const Quirks& quirks) {
  const std::string_view name = routines[form.routine].name;
  return std::ranges::any_of(quirks.wrong_when_trivial, [&](std::string_view list) {
    if (list.empty() || !contains(list, name)) return false;
    return is_among(name, list) ||
           (form.language == Language::cblas && is_among(concat("cblas_", name), list));
  });
}

// The provider's function, if the caller can jump straight to it.
void* native_function(const Backend& backend, Form form, const Quirks& quirks) {
  if (form.language != Language::fortran && form.language != Language::cblas) return nullptr;
  const Symbols& symbols = form.bits == 64 ? backend.wide : backend.narrow;
  const Routine& routine = routines[form.routine];
  if (is_wrong_when_trivial(form, quirks)) return nullptr;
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

// Whether an adapter can pass every call on. Fortran cannot take some row-major ones.
bool is_covered_by_provider(const Backend& backend, Form form) {
  return std::ranges::any_of(std::array{&backend.narrow, &backend.wide}, [&](auto* symbols) {
    return symbols->cblas[form.routine] != nullptr ||
           (form.language != Language::cblas && symbols->fortran[form.routine] != nullptr);
  });
}

int lsame(const char* one, const char* other, size_t, size_t) {
  const auto upper = [](char letter) {
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
  };
  return upper(*one) == upper(*other) ? 1 : 0;
}

Expected<std::unique_ptr<Backend>> make_backend() {
  auto backend = std::make_unique<Backend>();
  if constexpr (config::has_engines) {
    auto kernels = builtin::choose_kernels();
    if (!kernels) return kernels.rejection();
    backend->kernels = *kernels;
  }
  return backend;
}

Expected<std::unique_ptr<Binding>> bind(std::unique_ptr<Backend> made, const char* width,
                                        const Quirks& quirks) {
  if (!config::has_engines && quirks.needs_engine) {
    return loader::Rejection{loader::Result::wrong_answer,
                             "it has faults that only the built-in BLAS corrects",
                             "use another BLAS, or build latebind with its engines"};
  }
  auto binding = std::make_unique<Binding>();
  const Backend* backend = fill_with_adapters(binding->table, std::move(made));
  if (backend == nullptr) {
    return loader::Rejection{
        loader::Result::over_limit,
        "a ninth BLAS needs executable memory, which this process may not make",
        "compare fewer in one process"};
  }
  for (size_t index = 0; index < std::size(function_names); ++index) {
    const Form form = forms[index];
    if (void* native = native_function(*backend, form, quirks)) {
      binding->serve(index, reinterpret_cast<dispatch::Entry>(native));
    } else if (config::has_engines || !form.has_routine() ||
               is_covered_by_provider(*backend, form)) {
      binding->serve(index, binding->entries()[index]);
    }
    // Any other keeps its adapter, which may still take some calls.
  }
  binding->table.lsame_ = lsame;
  binding->version = backend->vendor.version;
  binding->threads = backend->vendor.threads;
  binding->details = {{"integer_width", width}, {"threading", backend->vendor.threading}};
  return binding;
}

bool has_stray_cblas(const SharedObject& object, const Scheme& scheme, const Quirks& quirks) {
  if (!scheme.has_fortran || quirks.has_direct_cblas) return false;
  const std::string dgemm = scheme.fortran("dgemm");
  return object.bound_symbol(dgemm.c_str()) != object.symbol(dgemm.c_str());
}

// Fills the backend's symbols of the width that the scheme turns out to have, and gives that width.
Expected<int> add_scheme(Backend& backend, const SharedObject& object, Scheme scheme,
                         const Overrides& overrides, const loader::Provider& provider) {
  const Quirks& quirks = quirks_of(provider.name, object);
  if (has_stray_cblas(object, scheme, quirks)) scheme.has_cblas = false;
  Symbols symbols{probe_convention(object, scheme, overrides, !provider.markers.empty())};
  look_up(symbols, object, scheme, quirks);
  if (auto problem = find_wrong_answer(symbols)) return *problem;
  (symbols.convention.bits == 64 ? backend.wide : backend.narrow) = symbols;
  return symbols.convention.bits;
}

// Gives the detail "integer_width". A forwarding library may have a back end for one width only.
Expected<const char*> add_symbols(Backend& backend, const SharedObject& object,
                                  const Scheme& scheme, Overrides overrides,
                                  const loader::Provider& provider) {
  auto first = add_scheme(backend, object, scheme, overrides, provider);
  if (first && *first == 64) return "64";
  const bool are_wide_names_sound = !quirks_of(provider.name, object).widths_need_intel_returns ||
                                    backend.narrow.convention.returns_complex_by_argument;
  const auto twin = find_wide_twin(scheme, overrides, defined_in(object));
  if (twin && are_wide_names_sound) {
    overrides.bits = 64;
    if (add_scheme(backend, object, *twin, overrides, provider)) {
      return first ? "32 and 64" : "64";
    }
  }
  if (!first) return first.rejection();
  return "32";
}

loader::Probed probe(const SharedObject& object, const loader::ElfInfo&,
                     const loader::Provider& provider, const loader::ApiSpec&) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto scheme = find_scheme(*overrides, defined_in(object));
  if (!scheme) return scheme.rejection();
  auto mkl_layer = prepare_for_calls(object);
  if (!mkl_layer) return mkl_layer.rejection();

  // Its dgemm_ may call lsame_ by name, and a program that exports ours would search again.
  __atomic_store_n(&slots.lsame_, &lsame, __ATOMIC_RELEASE);
  const Quirks& quirks = quirks_of(provider.name, object);
  auto backend = make_backend();
  if (!backend) return backend.rejection();
  (*backend)->has_wide_offsets = quirks.has_wide_offsets;
  auto width = add_symbols(**backend, object, *scheme, *overrides, provider);
  if (!width) return width.rejection();

  Vendor& vendor = (*backend)->vendor = describe_vendor(provider.name, object, *scheme);
  if (!mkl_layer->empty()) vendor.threading = threading_of_layer(*mkl_layer);

  auto binding = bind(std::move(*backend), *width, quirks);
  if (!binding) return binding.rejection();
  const bool is_narrow = std::string_view(*width).starts_with("32");
  Table& table = (*binding)->table;
  if (void* own = is_narrow ? object.symbol(scheme->fortran("xerbla").c_str()) : nullptr) {
    table.xerbla_ = reinterpret_cast<decltype(table.xerbla_)>(own);
  }
  note_hazards(object, **binding);
  return {std::move(*binding)};
}

std::optional<loader::Probed> preview(const SharedObject& object, const loader::ElfInfo&) {
  auto mkl = Mkl::behind(object);
  if (!mkl || !mkl->is_untouched()) return std::nullopt;
  auto layer = mkl->choose_threading();
  if (!layer) return layer.rejection();
  auto binding = std::make_unique<Binding>();
  binding->serve_all(binding->table);  // Adapters will serve what it lacks.
  binding->is_preview = true;
  binding->version = mkl->version();
  const bool has_both = !Mkl::has_gnu_interface() && object.symbol("dgemm_64_") != nullptr;
  binding->details = {{"integer_width", Mkl::has_wide_integers() ? "64"
                                        : has_both               ? "32 and 64"
                                                                 : "32"},
                      {"threading", threading_of_layer(*layer)}};
  return loader::Probed(std::move(binding));
}

loader::Probed make_builtin() {
  auto backend = make_backend();
  if (!backend) return backend.rejection();
  const builtin::Kernels& kernels = *(*backend)->kernels;
  (*backend)->vendor = {.version = std::string(config::version),
                        .config = concat("builtin ", config::version),
                        .core = kernels.name};
  auto binding = bind(std::move(*backend), "32 and 64", {});
  if (!binding) return binding.rejection();
  // Without engines nothing calls this function, but it must link.
  if constexpr (config::has_engines) add_shortcuts(**binding, kernels);
  (*binding)->details.push_back({"kernel", kernels.name});
  return {std::move(*binding)};
}

}  // namespace

constinit const loader::ProbeHooks probe_hooks{
    .screen = screen,
    .probe = probe,
    .builtin = config::has_engines ? make_builtin : nullptr,
    .preview = preview,
    .may_end_process = may_end_process};

}  // namespace latebind::detail::blas
