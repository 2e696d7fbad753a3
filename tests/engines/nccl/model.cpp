#include "model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace model {
namespace {

struct Format {
  int exponent_bits, fraction_bits;
  unsigned largest;

  [[nodiscard]] unsigned sign() const { return 1U << (exponent_bits + fraction_bits); }

  [[nodiscard]] double size_of(unsigned bits) const {
    const int exponent = static_cast<int>(bits >> fraction_bits);
    const unsigned significand =
        bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  }
};

Format format_of(ncclDataType_t type) {
  if (type == ncclFloat16) return {5, 10, 0x7bff};
  if (type == ncclBfloat16) return {8, 7, 0x7f7f};
  return type == ncclFloat8e4m3 ? Format{4, 3, 0x7e} : Format{5, 2, 0x7b};
}

// Calls `use(read, write)` with functions between the type's bytes and a number to compute with.
void with_codec(ncclDataType_t type, const auto& use) {
  const auto plainly = [&]<class Number>(Number) {
    use(
        [](const unsigned char* bytes) {
          Number number;
          std::memcpy(&number, bytes, sizeof(number));
          return number;
        },
        [](Number number, unsigned char* bytes) { std::memcpy(bytes, &number, sizeof(number)); });
  };
  if (type == ncclInt8) return plainly(int8_t{});
  if (type == ncclUint8) return plainly(uint8_t{});
  if (type == ncclInt32) return plainly(int32_t{});
  if (type == ncclUint32) return plainly(uint32_t{});
  if (type == ncclInt64) return plainly(int64_t{});
  if (type == ncclUint64) return plainly(uint64_t{});
  if (type == ncclFloat32) return plainly(float{});
  if (type == ncclFloat64) return plainly(double{});
  use(
      [&](const unsigned char* bytes) {
        unsigned bits = 0;
        std::memcpy(&bits, bytes, size_of(type));
        return decode(type, bits);
      },
      [&](float number, unsigned char* bytes) {
        const unsigned bits = encode(type, number);
        std::memcpy(bytes, &bits, size_of(type));
      });
}

template <class Number>
Number apply(ncclRedOp_t op, Number first, Number second) {
  using Wrapping = std::conditional_t<std::is_integral_v<Number>, uint64_t, Number>;
  if (op == ncclMax) return std::max(first, second);
  if (op == ncclMin) return std::min(first, second);
  return op == ncclProd ? Wrapping(first) * Wrapping(second) : Wrapping(first) + Wrapping(second);
}

}  // namespace

size_t size_of(ncclDataType_t type) {
  return std::array<size_t, ncclNumTypes>{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1}[type];
}

float decode(ncclDataType_t type, unsigned bits) {
  const Format format = format_of(type);
  const unsigned size = bits & ~format.sign();
  const bool is_infinite = size == format.largest + 1 && type != ncclFloat8e4m3;
  const double value = size <= format.largest ? format.size_of(size) : is_infinite ? INFINITY : NAN;
  return static_cast<float>(bits == size ? value : -value);
}

unsigned encode(ncclDataType_t type, float value) {
  const Format format = format_of(type);
  const double size = std::fabs(value);
  // The code after the largest is infinity, which 8-bit types never round to.
  const unsigned last = format.largest + (size_of(type) == 2 ? 1 : 0);
  unsigned below = 0;
  for (unsigned step = format.sign() / 2; step > 0; step /= 2) {
    if (below + step < last && format.size_of(below + step) <= size) below += step;
  }
  const double middle = (format.size_of(below) + format.size_of(below + 1)) / 2;
  const bool rounds_up = size > middle || (size == middle && below % 2 == 1);
  return (below + (rounds_up ? 1 : 0)) | (std::signbit(value) ? format.sign() : 0);
}

Bytes random_elements(ncclDataType_t type, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(count * size_of(type));
  with_codec(type, [&](auto read, auto write) {
    using Number = decltype(read(nullptr));
    for (size_t at = 0; at < bytes.size(); at += size_of(type)) {
      const auto bits = static_cast<int64_t>(random());
      write(std::is_integral_v<Number> ? Number(bits) : Number(std::ldexp(bits, -61)), &bytes[at]);
    }
  });
  return bytes;
}

Bytes reduce(ncclDataType_t type, ncclRedOp_t op, const std::vector<Bytes>& ranks) {
  Bytes result(ranks[0].size());
  with_codec(type, [&](auto read, auto write) {
    for (size_t at = 0; at < result.size(); at += size_of(type)) {
      auto total = read(&ranks[0][at]);
      for (size_t rank = 1; rank < ranks.size(); ++rank)
        total = apply(op, total, read(&ranks[rank][at]));
      if (op == ncclAvg) total /= static_cast<decltype(total)>(ranks.size());
      write(total, &result[at]);
    }
  });
  return result;
}

}  // namespace model
