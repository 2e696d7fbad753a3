#include "apis/blas/vendors.hpp"

#include <algorithm>
#include <array>

#include "apis/blas/probes.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::SharedObject;

// In OpenBLAS 0.3.33, a batch of small matrices jumps to a wild address. In 0.3.29, gemmt
// conjugates the caller's input in place.
constexpr Operation openblas_faults[] = {Operation::gemm_batch, Operation::gemm_batch_strided,
                                         Operation::gemmt, Operation::gemmtr};
// In GSL 2.7, their results are wrong for some leading dimensions.
constexpr Operation gsl_faults[] = {Operation::syr2k, Operation::her2k};
// Netlib's CBLAS loops for ever on a row-major matrix with no rows, under CblasConjTrans.
constexpr std::string_view netlib_hangs = "cblas_cgemv cblas_zgemv cblas_cgbmv cblas_zgbmv";
// ATLAS 3.10 multiplies the output by a beta of 0, which keeps a NaN, and drops sdsdot's addend.
constexpr std::string_view atlas_faults =
    "ssbmv dsbmv chbmv zhbmv sspmv dspmv chpmv zhpmv ssyrk dsyrk csyrk zsyrk cherk zherk "
    "cblas_sdsdot";

constexpr Quirks all_quirks[] = {
    {.provider = "mkl",
     .has_wide_offsets = true,
     .has_direct_cblas = true,
     .widths_need_intel_returns = true},
    {.provider = "openblas",
     .has_wide_offsets = true,
     .has_direct_cblas = true,
     .faulty = openblas_faults},
    // Debian's BLIS cannot be asked when it stands in as libblas.so.3.
    {.provider = "blis",
     .has_wide_offsets = true,
     .has_narrow_index = true,
     .wrong_when_trivial = {netlib_hangs},
     .default_threading = "unknown"},
    {.provider = "atlas",
     .has_narrow_index = true,
     .axpby_prefix = "catlas_",
     .wrong_when_trivial = {atlas_faults},
     .needs_engine = true},
    {.provider = "reference", .wrong_when_trivial = {netlib_hangs}},
    {.provider = "gsl", .faulty = gsl_faults},
    // FlexiBLAS has its back end's faults, and Netlib's CBLAS where that has none of its own.
    {.provider = "flexiblas over openblas", .faulty = openblas_faults},
    {.provider = "flexiblas over mkl"},
    {.provider = "flexiblas over atlas",
     .wrong_when_trivial = {netlib_hangs, atlas_faults},
     .needs_engine = true},
    {.provider = "flexiblas", .wrong_when_trivial = {netlib_hangs}},
};

void use_threads(Binding& binding, const SharedObject& object, const std::string& get,
                 const std::string& set) {
  auto* get_count = object.function<int()>(get.c_str());
  auto* set_count =
      object.function<void(int64_t)>(set.c_str());  // BLIS's is as wide as it was built.
  if (get_count == nullptr || set_count == nullptr) return;
  // BLIS answers -1 until a count is set.
  binding.threads = {[get_count] { return std::max(get_count(), 1); }, set_count};
}

// Each returns the kind of threading, or nothing if the library is another vendor's.

std::string describe_mkl(Binding& binding, const SharedObject& object, const Scheme&) {
  auto* describe = object.function<void(char*, int)>("MKL_Get_Version_String");
  if (describe == nullptr) return {};
  std::array<char, 256> text{};
  describe(text.data(), text.size() - 1);
  binding.version = version_after(text.data(), "Version");
  use_threads(binding, object, "MKL_Get_Max_Threads", "MKL_Set_Num_Threads");
  return "openmp";
}

std::string describe_openblas(Binding& binding, const SharedObject& object, const Scheme& scheme) {
  auto* config = object.function<const char*()>(scheme.c("openblas_get_config").c_str());
  if (config == nullptr) return {};
  binding.version = version_after(config(), "OpenBLAS");
  use_threads(binding, object, scheme.c("openblas_get_num_threads"),
              scheme.c("openblas_set_num_threads"));
  auto* parallel = object.function<int()>(scheme.c("openblas_get_parallel").c_str());
  const int kind = parallel != nullptr ? parallel() : -1;
  return kind == 0 ? "none" : kind == 1 ? "pthreads" : kind == 2 ? "openmp" : "unknown";
}

std::string describe_blis(Binding& binding, const SharedObject& object, const Scheme&) {
  auto* version = object.function<const char*()>("bli_info_get_version_str");
  if (version == nullptr) return {};
  binding.version = version_after(version(), "");
  for (const char* kind : {"openmp", "pthreads"}) {
    auto* is_enabled = object.function<int()>(concat("bli_info_get_enable_", kind).c_str());
    if (is_enabled == nullptr || is_enabled() == 0) continue;
    use_threads(binding, object, "bli_thread_get_num_threads", "bli_thread_set_num_threads");
    return kind;
  }
  return "none";
}

std::string describe_flexiblas(Binding& binding, const SharedObject& object, const Scheme&) {
  auto* version = object.function<void(int*, int*, int*)>("flexiblas_get_version");
  if (version == nullptr) return {};
  binding.version = version_from(version);
  use_threads(binding, object, "flexiblas_get_num_threads", "flexiblas_set_num_threads");
  return "unknown";
}

std::string with_back_end(const SharedObject& flexiblas) {
  std::array<char, 256> name{};
  if (auto* tell = flexiblas.function<int(char*, size_t)>("flexiblas_current_backend")) {
    tell(name.data(), name.size() - 1);
  }
  for (const auto known : words("openblas mkl atlas")) {
    if (contains(lowercase(name.data()), known)) return concat("flexiblas over ", known);
  }
  return "flexiblas";
}

}  // namespace

const Quirks& quirks_of(std::string_view provider, const SharedObject& object) {
  static constexpr Quirks none;
  const std::string name = provider == "flexiblas" ? with_back_end(object) : std::string(provider);
  const auto found = std::ranges::find(all_quirks, name, &Quirks::provider);
  return found != std::end(all_quirks) ? *found : none;
}

std::string describe_vendor(Binding& binding, const SharedObject& object, const Scheme& scheme,
                            const Quirks& quirks) {
  std::string threading;
  for (const auto describe : {describe_openblas, describe_mkl, describe_blis, describe_flexiblas}) {
    if (threading.empty()) threading = describe(binding, object, scheme);
  }
  return threading.empty() ? quirks.default_threading : threading;
}

}  // namespace latebind::detail::blas
