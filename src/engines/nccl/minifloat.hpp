// The floating-point types below 32 bits. The conversions have no branches, so loops over them are
// vectorised, and make no subnormal float, which the host may have set to flush to zero.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace latebind::detail::nccl::builtin {

inline constexpr int32_t float_infinity = 0x7f800000;

// As in CUDA, an 8-bit type saturates, and the one with 4 exponent bits has no infinity.
template <class Bits, int exponent_bits, int fraction_bits>
class Minifloat {
  static constexpr int shift = 23 - fraction_bits;
  static constexpr int sign_position = exponent_bits + fraction_bits;
  static constexpr int32_t rebias = (128 - (1 << (exponent_bits - 1))) << 23;
  static constexpr int32_t nan = (1 << sign_position) - 1;
  static constexpr bool has_infinity = exponent_bits > 4;
  static constexpr int32_t first_special = has_infinity ? nan - (1 << fraction_bits) + 1 : nan;
  static constexpr int32_t on_overflow = first_special - (sizeof(Bits) == 1 ? 1 : 0);
  static constexpr int32_t least_normal = rebias + (1 << 23);
  // The float whose last bit is worth this type's least subnormal.
  static constexpr int32_t grid = least_normal + (shift << 23);

 public:
  explicit Minifloat(float value) {
    const auto bits = std::bit_cast<int32_t>(value);
    const int32_t size = bits & INT32_MAX;
    const int32_t finite = std::min(size, float_infinity);
    const int32_t half_to_even = (1 << (shift - 1)) - 1 + ((finite >> shift) & 1);
    const int32_t normal = std::min((finite - rebias + half_to_even) >> shift, int{on_overflow});
    const int32_t subnormal =
        std::bit_cast<int32_t>(std::bit_cast<float>(finite) + std::bit_cast<float>(grid)) - grid;
    const int32_t number = size < least_normal && rebias > 0 ? subnormal : normal;
    bits_ = (size > float_infinity ? nan : number) | (bits < 0 ? 1 << sign_position : 0);
  }

  explicit operator float() const {
    const int32_t size = bits_ & nan;
    const auto sign = static_cast<int32_t>(uint32_t{bits_} >> sign_position << 31);
    if constexpr (rebias == 0) return std::bit_cast<float>(sign | size << shift);
    const int32_t normal = (size << shift) + rebias;
    const auto subnormal =
        std::bit_cast<int32_t>(std::bit_cast<float>(grid + size) - std::bit_cast<float>(grid));
    const int32_t number = size < (1 << fraction_bits) ? subnormal : normal;
    return std::bit_cast<float>(sign | (size < first_special ? number : normal | float_infinity));
  }

 private:
  Bits bits_;
};

using Float16 = Minifloat<uint16_t, 5, 10>;
using Bfloat16 = Minifloat<uint16_t, 8, 7>;
using Float8e4m3 = Minifloat<uint8_t, 4, 3>;
using Float8e5m2 = Minifloat<uint8_t, 5, 2>;

}  // namespace latebind::detail::nccl::builtin
