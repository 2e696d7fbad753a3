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

// Routines that are better taken as missing.
constexpr std::pair<std::string_view, Operation> faulty_routines[] = {
    // In 0.3.33, a batch of small matrices jumps to a wild address.
    {"openblas", Operation::gemm_batch},
    {"openblas", Operation::gemm_batch_strided},
    // In 2.7, their results are wrong for some leading dimensions.
    {"gsl", Operation::syr2k},
    {"gsl", Operation::her2k},
};

void look_up(Symbols& symbols, const SharedObject& object, const Scheme& scheme,
             std::string_view provider) {
  for (size_t index = 0; index < std::size(routines); ++index) {
    const Routine& routine = routines[index];
    if (std::ranges::count(faulty_routines, std::pair{provider, routine.operation}) > 0) continue;
    const char* ending = routine.is_complex(routine.result) ? "_sub" : "";
    std::string storage;
    for (const std::string_view name :
         {std::string_view(routine.name), other_name(routine, storage)}) {
      if (name.empty()) continue;
      if (scheme.has_fortran && routine.has_fortran_form && !symbols.fortran[index]) {
        symbols.fortran[index] = object.symbol(scheme.fortran(name).c_str());
      }
      if (scheme.has_cblas && !symbols.cblas[index]) {
        const bool is_atlas_extension =
            provider == "atlas" && routine.operation == Operation::axpby;
        const char* start = is_atlas_extension ? "catlas_" : "cblas_";
        symbols.cblas[index] = object.symbol(scheme.c(concat(start, name, ending)).c_str());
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
    void* native = index < helper_count
                       ? nullptr
                       : native_function(backend, forms[index - helper_count], provider);
    binding->serve(index,
                   native ? reinterpret_cast<dispatch::Entry>(native) : binding->entries()[index]);
  }
  return binding;
}

// Other vendors' CBLAS calls Fortran by name, and so reaches any BLAS that is global in the
// process.
bool has_stray_cblas(const SharedObject& object, const Scheme& scheme, std::string_view provider) {
  if (!scheme.has_fortran || provider == "openblas" || provider == "mkl") return false;
  const std::string dgemm = scheme.fortran("dgemm");
  return object.bound_symbol(dgemm.c_str()) != object.symbol(dgemm.c_str());
}

// Returns the width of the scheme's integers.
int add_symbols(Backend& backend, const SharedObject& object, Scheme scheme,
                const Overrides& overrides, const loader::Provider& provider) {
  if (has_stray_cblas(object, scheme, provider.name)) scheme.has_cblas = false;
  const Convention convention =
      probe_convention(object, scheme, overrides, !provider.markers.empty());
  Symbols& symbols = convention.bits == 64 ? backend.wide : backend.narrow;
  symbols.convention = convention;
  look_up(symbols, object, scheme, provider.name);
  return convention.bits;
}

loader::Probed probe(const SharedObject& object, const loader::Contents&,
                     const loader::Provider& provider, const loader::Catalog&) {
  auto overrides = read_overrides();
  if (!overrides) return overrides.rejection();
  auto schemes =
      find_schemes(*overrides, [&](auto& name) { return object.symbol(name.c_str()) != nullptr; });
  if (!schemes) return schemes.rejection();

  for (const char* internal : {"blas_memory_alloc", "bli_info_get_version_str"}) {
    void* own = object.symbol(internal);
    if (own == nullptr || own == object.bound_symbol(internal)) continue;
    return loader::Rejection{loader::Result::wrong_abi,
                             concat("the program links another build of ", provider.name,
                                    ", whose insides would replace this one's"),
                             "use that one: leave LATEBIND_BLAS unset"};
  }

  Backend backend;
  backend.has_wide_offsets =
      provider.name == "openblas" || provider.name == "mkl" || provider.name == "blis";
  const Scheme& scheme = schemes->front();
  const int bits = add_symbols(backend, object, scheme, *overrides, provider);
  // Under MKL's GNU layer the _64 names exist, but a call of one ends the process.
  const bool is_gnu_mkl =
      provider.name == "mkl" && !backend.narrow.convention.returns_complex_by_argument;
  const bool has_both_widths = bits == 32 && schemes->size() > 1 && !is_gnu_mkl;
  if (has_both_widths) {
    overrides->bits = 64;
    add_symbols(backend, object, schemes->back(), *overrides, provider);
  }

  auto binding = bind(backend, provider.name);
  if (!binding) return binding.rejection();
  Table& table = (*binding)->table;
  if (void* own = bits == 32 ? object.symbol(scheme.fortran("xerbla").c_str()) : nullptr) {
    table.xerbla_ = reinterpret_cast<decltype(table.xerbla_)>(own);
  }
  (*binding)->details.push_back({"integer_width", has_both_widths ? "32 and 64" : concat(bits)});
  describe_vendor(**binding, object, scheme, provider.name);
  return {std::move(*binding)};
}

loader::Probed make_builtin() {
  Backend backend;
  auto binding = bind(backend, "builtin");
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
