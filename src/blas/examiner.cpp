// Learns a BLAS's calling conventions by calling it, in ways that are safe under all of them.
#include <array>
#include <cstdint>

#include "blas/api.hpp"
#include "loader/shared_object.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using loader::SharedObject;

constexpr int64_t one = 1;

// Read as 32 bits this length is 1; as 64 it is negative, and the product is then 0.
bool has_32_bit_integers(const SharedObject& object) {
  const auto length = static_cast<int64_t>(0xFFFFFFFF00000001);
  const double x = 2;
  const double y = 3;
  using Dot = double(const void*, const void*, const void*, const void*, const void*);
  return object.function<Dot>("ddot_")(&length, &x, &one, &y, &one) == 6;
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

loader::Probed probe(const SharedObject& object, const loader::Contents&, const loader::Provider&) {
  const auto wrong_abi = [](const char* reason, const char* fix) {
    return loader::Rejection{loader::Result::wrong_abi, reason, fix};
  };
  if (!has_32_bit_integers(object)) {
    return wrong_abi("it has 64-bit integers", "use the build with 32-bit integers (LP64)");
  }
  if (!returns_floats_as_floats(object) || !returns_complex_in_registers(object)) {
    return wrong_abi("its Fortran functions do not return values as gfortran's do",
                     "for MKL, set MKL_INTERFACE_LAYER=GNU; otherwise use another BLAS");
  }
  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object);
  binding->version = version_of(object);
  return {std::move(binding)};
}

}  // namespace

constinit const loader::Examiner examiner{.probe = probe};

}  // namespace latebind::detail::blas
