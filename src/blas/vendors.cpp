#include "blas/vendors.hpp"

#include <array>

#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::SharedObject;

void use_threads(Binding& binding, const SharedObject& object, const std::string& get,
                 const std::string& set) {
  auto* get_count = object.function<int()>(get.c_str());
  auto* set_count =
      object.function<void(int64_t)>(set.c_str());  // BLIS's is as wide as it was built.
  if (get_count == nullptr || set_count == nullptr) return;
  // BLIS answers -1 until a count is set.
  binding.threads = {[get_count] { return std::max(get_count(), 1); }, set_count};
}

std::string mkl_threading_layer() {
  return lowercase(trim(loader::environment("MKL_THREADING_LAYER")));
}

// Each returns the kind of threading, or nothing if the library is another vendor's.

std::string describe_mkl(Binding& binding, const SharedObject& object, const Scheme&) {
  auto* describe = object.function<void(char*, int)>("MKL_Get_Version_String");
  if (describe == nullptr) return {};
  std::array<char, 256> text{};
  describe(text.data(), text.size() - 1);
  binding.version = version_after(text.data(), "Version");
  use_threads(binding, object, "MKL_Get_Max_Threads", "MKL_Set_Num_Threads");

  const std::string layer = mkl_threading_layer();
  if (layer == "sequential") return "none";
  if (layer == "tbb") return "tbb";
  if (layer != "gnu" && loader::Host().find_loaded("libgomp.so.1") != nullptr) {
    binding.warnings.emplace_back(
        "GNU OpenMP is in this process, and MKL's own OpenMP beside it can give wrong results or "
        "hang: set MKL_THREADING_LAYER=GNU");
  }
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
  int major = 0;
  int minor = 0;
  int patch = 0;
  version(&major, &minor, &patch);
  binding.version = concat(major, ".", minor, ".", patch);
  use_threads(binding, object, "flexiblas_get_num_threads", "flexiblas_set_num_threads");
  return "unknown";
}

}  // namespace

void describe_vendor(Binding& binding, const SharedObject& object, const Scheme& scheme,
                     std::string_view provider) {
  std::string threading;
  for (const auto describe : {describe_openblas, describe_mkl, describe_blis, describe_flexiblas}) {
    if (threading.empty()) threading = describe(binding, object, scheme);
  }
  // Debian's BLIS cannot be asked when it stands in as libblas.so.3.
  if (threading.empty()) threading = provider == "blis" ? "unknown" : "none";
  binding.details.push_back({"threading", threading});
}

loader::Objection check_mkl_is_whole(const loader::Contents& contents) {
  constexpr std::string_view stem = "libmkl_rt";
  if (!contents.soname().starts_with(stem)) return std::nullopt;
  const std::string layer = mkl_threading_layer();
  const std::string threading = layer == "sequential"              ? layer
                                : layer == "gnu" || layer == "tbb" ? layer + "_thread"
                                                                   : "intel_thread";
  const std::string file = loader::real_path(std::string(contents.path()));
  for (const std::string& part : {std::string("core"), std::string("intel_lp64"), threading}) {
    const std::string name = concat("libmkl_", part, contents.soname().substr(stem.size()));
    if (auto flaw =
            loader::Contents::check_dependency(loader::join_path(loader::parent_of(file), name))) {
      return flaw;
    }
  }
  return std::nullopt;
}

}  // namespace latebind::detail::blas
