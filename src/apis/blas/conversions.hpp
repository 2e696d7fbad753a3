// The conversions that reading and writing a Call share.
#pragma once

#include <string_view>

#include "engines/blas/call.hpp"

namespace latebind::detail::blas {

inline Index load_integer(const void* array, int bits, Index index = 0) {
  return bits == 64 ? static_cast<const int64_t*>(array)[index]
                    : static_cast<const int32_t*>(array)[index];
}

inline Number load_number(const void* memory, const Routine& routine, Kind kind) {
  const auto part = [&](int index) -> double {
    return routine.is_single() ? static_cast<const float*>(memory)[index]
                               : static_cast<const double*>(memory)[index];
  };
  return {part(0), routine.is_complex(kind) ? part(1) : 0};
}

// In the routine's precision, and always as a complex number.
inline void store_number(void* memory, const Routine& routine, Number number) {
  if (routine.is_single()) {
    *static_cast<std::complex<float>*>(memory) = std::complex<float>(number);
  } else {
    *static_cast<Number*>(memory) = number;
  }
}

// Fortran's letters for an option, in the order of CBLAS's constants.
struct Letters {
  Index first_constant;
  std::string_view letters;

  static constexpr Letters of(Kind kind) {
    switch (kind) {
      case Kind::transpose:
        return {CblasNoTrans, "NTC"};
      case Kind::uplo:
        return {CblasUpper, "UL"};
      case Kind::diag:
        return {CblasNonUnit, "NU"};
      case Kind::side:
        return {CblasLeft, "LR"};
      default:
        return {CblasRowMajor, "RC"};
    }
  }

  [[nodiscard]] bool has(Index constant) const {
    return static_cast<size_t>(constant - first_constant) < letters.size();
  }

  // What is invalid on one side is invalid on the other.
  [[nodiscard]] const char* letter(Index constant) const {
    return has(constant) ? &letters[constant - first_constant] : "?";
  }
  [[nodiscard]] Index constant(char letter) const {
    const size_t found = letters.find(static_cast<char>(letter & ~0x20));
    return found == std::string_view::npos ? 0 : first_constant + static_cast<Index>(found);
  }
};

}  // namespace latebind::detail::blas
