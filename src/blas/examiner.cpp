// Learns a BLAS's calling conventions by calling it, in ways that are safe under all of them.
#include <array>
#include <cstdint>

#include "blas/api.hpp"
#include "loader/contents.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::SharedObject;

constexpr int64_t one = 1;

// Read as 32 bits this length is 1; as 64 it is negative, and the product is then 0.
bool has_32_bit_integers(void* ddot) {
  const auto length = static_cast<int64_t>(0xFFFFFFFF00000001);
  const double x = 2;
  const double y = 3;
  using Dot = double(const void*, const void*, const void*, const void*, const void*);
  return reinterpret_cast<Dot*>(ddot)(&length, &x, &one, &y, &one) == 6;
}

// The f2c convention returns a double where Fortran says REAL.
bool returns_floats_as_floats(const SharedObject& object) {
  const float x = 2;
  const float y = 3;
  using Dot = float(const void*, const void*, const void*, const void*, const void*);
  return object.function<Dot>("sdot_")(&one, &x, &one, &y, &one) == 6;
}

// The first pointer is either the length 0 or the place for the result.
bool returns_complex_in_registers(const SharedObject& object) {
  constexpr int64_t canary = 0x5afe;
  std::array<int64_t, 2> first{0, canary};
  const std::array<int64_t, 2> zeros{};
  using Dot = void(void*, const void*, const void*, const void*, const void*, const void*);
  object.function<Dot>("zdotc_")(&first, &zeros, &zeros, &zeros, &zeros, &zeros);
  return first[1] == canary;
}

std::string version_of(const SharedObject& object) {
  if (auto* describe = object.function<void(char*, int)>("MKL_Get_Version_String")) {
    std::array<char, 256> text{};
    describe(text.data(), text.size() - 1);
    return version_after(text.data(), "Version");
  }
  for (const char* name : {"openblas_get_config", "bli_info_get_version_str"}) {
    if (auto* describe = object.function<const char*()>(name)) return version_after(describe(), "");
  }
  if (auto* get = object.function<void(int*, int*, int*)>("flexiblas_get_version")) {
    std::array<int, 3> parts{};
    get(&parts[0], &parts[1], &parts[2]);
    return concat(parts[0], ".", parts[1], ".", parts[2]);
  }
  return {};
}

// libmkl_rt loads the rest of MKL at its first call, and ends the process if it cannot.
loader::Objection screen(const loader::Contents& contents, const loader::Provider&,
                         const loader::Settings&) {
  constexpr std::string_view stem = "libmkl_rt";
  if (!contents.soname().starts_with(stem)) return std::nullopt;
  const std::string file = loader::real_path(std::string(contents.path()));
  for (const char* part : {"libmkl_core", "libmkl_intel_lp64", "libmkl_intel_thread"}) {
    const std::string path = loader::join_path(loader::parent_of(file),
                                               concat(part, contents.soname().substr(stem.size())));
    if (auto flaw = loader::Contents::check_dependency(path)) return flaw;
  }
  return std::nullopt;
}

loader::Probed probe(const SharedObject& object, const loader::Contents&,
                     const loader::Provider& provider) {
  const auto wrong_abi = [](const char* reason, const char* fix) {
    return loader::Rejection{loader::Result::wrong_abi, reason, fix};
  };
  if (!has_32_bit_integers(object.symbol("ddot_"))) {
    return wrong_abi("it has 64-bit integers", "use the build with 32-bit integers (LP64)");
  }
  if (!returns_floats_as_floats(object) || !returns_complex_in_registers(object)) {
    return wrong_abi("its Fortran functions do not return values as gfortran's do",
                     "for MKL, set MKL_INTERFACE_LAYER=GNU; otherwise use another BLAS");
  }
  // The others' CBLAS calls Fortran by name, and so reaches any BLAS that the program links.
  const bool is_self_contained = provider.name == "openblas" || provider.name == "mkl";
  if (!is_self_contained && !has_32_bit_integers(object.bound_symbol("ddot_"))) {
    return wrong_abi("its CBLAS would call the 64-bit BLAS that the program is linked to",
                     "use OpenBLAS or MKL, which call only themselves");
  }
  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object);
  binding->version = version_of(object);
  return {std::move(binding)};
}

}  // namespace

constinit const loader::Examiner examiner{.screen = screen, .probe = probe};

}  // namespace latebind::detail::blas
