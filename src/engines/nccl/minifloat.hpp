// The floating-point types below 32 bits. The conversions work on vectors, and make no subnormal
// float, which the host may have set to flush to zero.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "engines/nccl/halves.hpp"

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
  template <int lanes>
  struct Vectors {
    using Floats [[gnu::vector_size(4 * lanes)]] = float;
    using Ints [[gnu::vector_size(4 * lanes)]] = int32_t;
    using Shorts [[gnu::vector_size(2 * lanes)]] = uint16_t;
    using Narrow [[gnu::vector_size(sizeof(Bits) * lanes)]] = Bits;
  };

  template <int lanes>
  [[gnu::always_inline]] static void convert(const float* input, Minifloat* output) {
    using Floats = typename Vectors<lanes>::Floats;
    using Ints = typename Vectors<lanes>::Ints;
    Ints bits;
    std::memcpy(&bits, input, sizeof(bits));
    const Ints zero{};
    const Ints size = bits & INT32_MAX;
    const Ints most = zero + ((on_overflow << shift) + rebias);
    const Ints capped = size < most ? size : most;
    Ints number = (capped + ((1 << (shift - 1)) - 1 - rebias) + ((capped >> shift) & 1)) >> shift;
    if constexpr (rebias > 0)
      number = size < least_normal ? Ints(Floats(capped) + Floats(zero + grid)) - grid : number;
    number = (size > float_infinity ? zero + nan : number) |
             ((bits >> (31 - sign_position)) & (1 << sign_position));
    // In two steps, each of which has instructions of its own.
    const auto narrow =
        __builtin_convertvector(__builtin_convertvector(number, typename Vectors<lanes>::Shorts),
                                typename Vectors<lanes>::Narrow);
    std::memcpy(&output->bits_, &narrow, sizeof(narrow));
  }

  template <int lanes>
  [[gnu::always_inline]] static void convert(const Minifloat* input, float* output) {
    using Floats = typename Vectors<lanes>::Floats;
    using Ints = typename Vectors<lanes>::Ints;
    Ints bits;
#pragma GCC unroll 16
    for (int lane = 0; lane < lanes; ++lane) bits[lane] = input[lane].bits_;
    Ints number = bits << shift;
    if constexpr (rebias > 0) {
      const Ints size = bits & nan;
      const auto subnormal = Ints(Floats(size + grid) - Floats(Ints{} + grid));
      number = (size << shift) + rebias;
      number = size >= first_special ? number | float_infinity : number;
      number = size < (1 << fraction_bits) ? subnormal : number;
      number |= (bits << (31 - sign_position)) & INT32_MIN;
    }
    std::memcpy(output, &number, sizeof(number));
  }

  // Converts a batch for adding: the floats may be scaled by a power of two, which `store` undoes.
  template <int lanes>
  [[gnu::always_inline]] static void load(const Minifloat* input, float* output) {
    if constexpr (goes_by_halves<lanes>) {
      Batch halves;
#pragma GCC unroll 16
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): the sign is to be extended.
      for (int i = 0; i < batch; ++i) halves[i] = std::make_signed_t<Bits>(input[i].bits_);
      halves <<= half_shift;
      // The exponent's top bit is a copy of the sign. It is cleared, unless a NaN carries into it.
      if constexpr (!has_infinity) halves ^= (halves + 0x80) & 0x4000;
      Halves<lanes>::widen(&halves, output);
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < batch; i += lanes) convert<lanes>(input + i, output + i);
    }
  }

  template <int lanes>
  [[gnu::always_inline]] static void store(float* input, size_t terms, Minifloat* output) {
    if constexpr (goes_by_halves<lanes>) {
      // Only a sum of more than two terms can round twice on its way through a half.
      if (half_shift > 0 && terms > 2) {
#pragma GCC unroll 4
        for (int i = 0; i < batch; i += lanes) round_to_odd<lanes>(input + i);
      }
      Batch number;
      Halves<lanes>::narrow(input, &number);
      const auto size = SignedBatch(number & 0x7fff);
      if constexpr (half_shift > 0) {
        const SignedBatch most = SignedBatch{} + int16_t{on_overflow << half_shift};
        auto rounded = Batch(size > most ? most : size);
        rounded += uint16_t{(1 << (half_shift - 1)) - 1} + ((rounded >> half_shift) & 1);
        number = (number ^ Batch(size)) | (rounded << (5 - exponent_bits));
      }
      number |= Batch(size > half_infinity) & 0x7fff;  // CUDA has only one NaN.
      number >>= 15 - sign_position;
      const auto narrow = __builtin_convertvector(number, typename Vectors<batch>::Narrow);
      std::memcpy(&output->bits_, &narrow, sizeof(narrow));
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < batch; i += lanes) convert<lanes>(input + i, output + i);
    }
  }

 private:
  using Batch [[gnu::vector_size(2 * batch)]] = uint16_t;
  using SignedBatch [[gnu::vector_size(2 * batch)]] = int16_t;

  // With its fraction moved to a half's place, a number is that half times a power of two.
  template <int lanes>
  static constexpr bool goes_by_halves = (exponent_bits <= 5) && Halves<lanes>::are_native;
  static constexpr int half_shift = 10 - fraction_bits;
  static constexpr int16_t half_infinity = 0x7c00;

  // With two bits to spare, so that going through a half does not round twice.
  template <int lanes>
  [[gnu::always_inline]] static void round_to_odd(float* numbers) {
    constexpr int32_t lost = (1 << (shift - 2)) - 1;
    typename Vectors<lanes>::Ints bits;
    std::memcpy(&bits, numbers, sizeof(bits));
    bits = (bits | ((bits & lost) + lost)) & ~lost;
    std::memcpy(numbers, &bits, sizeof(bits));
  }

  Bits bits_;
};

using Float16 = Minifloat<uint16_t, 5, 10>;
using Bfloat16 = Minifloat<uint16_t, 8, 7>;
using Float8e4m3 = Minifloat<uint8_t, 4, 3>;
using Float8e5m2 = Minifloat<uint8_t, 5, 2>;

}  // namespace latebind::detail::nccl::builtin
