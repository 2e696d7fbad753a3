#include "blas/mkl.hpp"

#include <unistd.h>
#include <algorithm>
#include <array>

#include "blas/openmp.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::Contents;
using loader::Objection;
using loader::SharedObject;

struct Layer {
  std::string_view name, part, runtime;
};

// In the order of MKL's numbers for them.
constexpr std::array<Layer, 5> layers{{{"intel", "intel_thread", "libiomp5.so"},
                                       {"sequential", "sequential", ""},
                                       {"pgi", "pgi_thread", ""},
                                       {"gnu", "gnu_thread", "libgomp.so.1"},
                                       {"tbb", "tbb_thread", ""}}};

auto find_layer(std::string_view name) { return std::ranges::find(layers, name, &Layer::name); }

// Empty if the variable names none.
std::string_view users_layer() {
  const auto* layer = find_layer(loader::setting("MKL_THREADING_LAYER"));
  return layer != layers.end() ? layer->name : "";
}

// The parts have the version of libmkl_rt's soname, which its file's name may go on from.
std::string part_beside(const std::string& file, std::string_view name) {
  const std::string version = version_after(loader::file_name(file), ".so.");
  const std::string major = version.empty() ? "" : "." + version.substr(0, version.find('.'));
  return loader::join_path(loader::parent_of(file), concat("libmkl_", name, ".so", major));
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

Mkl::Mkl(Setter* set_threading, std::string file)
    : set_threading_(set_threading), file_(std::move(file)) {}

std::optional<Mkl> Mkl::behind(const SharedObject& object) {
  void* setter = object.symbol("MKL_Set_Threading_Layer");
  if (setter == nullptr) return std::nullopt;
  return Mkl(reinterpret_cast<Setter*>(setter), loader::file_holding(setter));
}

bool Mkl::lacks_default_kernel(const Contents& contents) {
  return contents.soname().starts_with("libmkl_rt") &&
         !exists(part_beside(loader::real_path(std::string(contents.path())), "def"));
}

bool Mkl::has_wide_integers() { return contains(loader::setting("MKL_INTERFACE_LAYER"), "ilp64"); }
bool Mkl::has_gnu_interface() { return contains(loader::setting("MKL_INTERFACE_LAYER"), "gnu"); }

std::string Mkl::part(std::string_view name) const { return part_beside(file_, name); }

bool Mkl::has_loaded(std::string_view part_name) const {
  return host_.find_loaded(loader::file_name(part(part_name))) != nullptr;
}

bool Mkl::is_untouched() const {
  return std::ranges::none_of(layers, [&](const Layer& layer) { return has_loaded(layer.part); });
}

std::string_view Mkl::safe_threading() const {
  const OpenMp global = global_openmp();
  if (global == OpenMp::intel) return "intel";
  if (global == OpenMp::unknown) return "sequential";
  // Intel's runtime would become global, and take some of the calls of a library that uses GNU's.
  if (resident_openmp(host_, OpenMp::gnu) != nullptr) return "gnu";
  // A second copy of Intel's runtime aborts when it finds the first.
  const loader::LoadedObject* intel = resident_openmp(host_, OpenMp::intel);
  const std::string own = loader::join_path(loader::parent_of(file_), "libiomp5.so");
  const bool is_foreign =
      intel != nullptr && (!exists(own) ? intel->link.soname != "libiomp5.so"
                                        : loader::real_path(intel->path) != loader::real_path(own));
  return is_foreign ? "sequential" : "intel";
}

Objection Mkl::check_threading(std::string_view name) {
  const Layer& layer = *find_layer(name);
  const auto lacks = [&](std::string_view what) {
    return loader::Rejection{loader::Result::missing_dependency,
                             concat("its threading layer ", name, " needs ", what),
                             "install that, or unset MKL_THREADING_LAYER"};
  };
  if (auto flaw = Contents::check_dependency(part(layer.part))) return flaw;
  auto contents = Contents::inspect(part(layer.part), host_);
  if (!contents) return contents.rejection();
  if (!contents->is_complete()) return lacks("a library that was not found");
  if (layer.runtime.empty() || host_.find_loaded(layer.runtime) != nullptr) return std::nullopt;
  const std::string beside = loader::join_path(loader::parent_of(file_), layer.runtime);
  const std::string runtime = exists(beside) ? beside
                                             : Contents::find_file(std::string(layer.runtime),
                                                                   loader::parent_of(file_), host_);
  return runtime.empty() ? lacks(layer.runtime) : Contents::check_dependency(runtime);
}

// MKL takes the best kernel that is there.
Objection Mkl::check_kernels() const {
  for (const auto kernel : words("def mc mc3 avx avx2 avx512 avx512_mic avx10")) {
    if (!exists(part(kernel))) continue;
    if (auto flaw = Contents::check_dependency(part(kernel))) return flaw;
  }
  return std::nullopt;
}

loader::Checked<std::string_view> Mkl::choose_threading() {
  const std::string interface =
      concat(has_gnu_interface() ? "gf" : "intel", has_wide_integers() ? "_ilp64" : "_lp64");
  for (const std::string& file : {part("core"), part(interface)}) {
    if (auto flaw = Contents::check_dependency(file)) return *flaw;
  }
  if (auto flaw = check_kernels()) return *flaw;

  const std::string_view wanted = users_layer().empty() ? safe_threading() : users_layer();
  const Objection flaw = check_threading(wanted);
  if (!flaw) return wanted;
  if (users_layer().empty() && !check_threading("sequential"))
    return std::string_view("sequential");
  return *flaw;
}

loader::Checked<std::string_view> Mkl::prepare_for_calls() {
  const bool is_first = is_untouched();
  auto wanted = is_first ? choose_threading() : std::string_view("intel");
  if (!wanted) return wanted;
  const size_t number = set_threading_(static_cast<int>(find_layer(*wanted) - layers.begin()));
  const std::string_view layer = number < layers.size() ? layers.at(number).name : *wanted;
  // The runtime that was global when the layer was loaded is still the first.
  if (!is_first && layer == "intel" && users_layer().empty() && global_openmp() == OpenMp::gnu) {
    return loader::Rejection{
        loader::Result::wrong_abi,
        "the program has already run it on Intel's OpenMP, which gives wrong results beside GNU's",
        "set MKL_THREADING_LAYER=GNU"};
  }
  return layer;
}

std::string Mkl::version() const {
  auto core = SharedObject::load_lazily(part("core"));
  auto* describe = core ? core->function<void(char*, int)>("mkl_serv_get_version_string") : nullptr;
  std::array<char, 256> text{};
  if (describe != nullptr) describe(text.data(), text.size() - 1);
  return version_after(text.data(), "Version");
}

std::string Mkl::lapack_version() const {
  auto core = SharedObject::load_lazily(part("core"));
  auto* ilaver =
      core ? core->function<void(int64_t*, int64_t*, int64_t*)>("mkl_lapack_ilaver") : nullptr;
  if (ilaver == nullptr) return {};
  int64_t major = 0;
  int64_t minor = 0;
  int64_t patch = 0;
  ilaver(&major, &minor, &patch);
  return concat(major, ".", minor, ".", patch);
}

const char* threading_of_layer(std::string_view layer) {
  return layer == "sequential" ? "none" : layer == "tbb" ? "tbb" : "openmp";
}

}  // namespace latebind::detail::blas
