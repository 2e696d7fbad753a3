#include "engines/nccl/reduction.hpp"

#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>

#include "engines/nccl/minifloat.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// In the order of ncclDataType_t.
using Elements = std::tuple<int8_t, uint8_t, int32_t, uint32_t, int64_t, uint64_t, Float16, float,
                            double, Bfloat16, Float8e4m3, Float8e5m2>;

template <size_t index = 0>
void with_element(uint8_t datatype, const auto& use) {
  if (datatype == index) return use(std::type_identity<std::tuple_element_t<index, Elements>>());
  if constexpr (index + 1 < ncclNumTypes) with_element<index + 1>(datatype, use);
}

template <class Element>
using Working = std::conditional_t<std::is_class_v<Element>, float, Element>;

// Integers wrap around.
template <class Operator>
struct Arithmetic {
  template <class Number>
  Number operator()(Number first, Number second) const {
    if constexpr (std::is_integral_v<Number>) {
      using Unsigned = std::make_unsigned_t<Number>;
      return static_cast<Number>(Operator()(Unsigned(first), Unsigned(second)));
    } else {
      return Operator()(first, second);
    }
  }
};

// As on a GPU, a number wins over a NaN.
template <class IsBetter>
struct Best {
  template <class Number>
  Number operator()(Number first, Number second) const {
    // NOLINTNEXTLINE(misc-redundant-expression)
    return (IsBetter()(second, first) | (first != first)) != 0 ? second : first;
  }
};

// Element by element, so `output` may be either input.
template <class Number, class Output>
void pairwise(const auto* first, const auto* second, Output* output, size_t count, auto operation) {
  for (size_t i = 0; i < count; ++i) {
    output[i] = Output(operation(Number(first[i]), Number(second[i])));
  }
}

template <class Element, class Operation>
void fold(std::span<const void* const> inputs, Element* output, size_t count, bool is_average) {
  using Number = Working<Element>;
  const auto input = [&](size_t rank) { return static_cast<const Element*>(inputs[rank]); };
  if (inputs.size() == 2 && !is_average) {
    return pairwise<Number>(input(0), input(1), output, count, Operation());
  }
  // Small enough to stay in the first cache.
  constexpr size_t block = 1024;
  Number totals[block];
  for (size_t start = 0; start < count; start += block) {
    const size_t length = std::min(block, count - start);
    for (size_t i = 0; i < length; ++i) totals[i] = Number(input(0)[start + i]);
    for (size_t rank = 1; rank < inputs.size(); ++rank) {
      pairwise<Number>(totals, input(rank) + start, totals, length, Operation());
    }
    if (is_average) {
      const auto ranks = static_cast<std::common_type_t<Number, int>>(inputs.size());
      for (size_t i = 0; i < length; ++i) totals[i] = static_cast<Number>(totals[i] / ranks);
    }
    for (size_t i = 0; i < length; ++i) output[start + i] = Element(totals[i]);
  }
}

}  // namespace

void combine(const Call& call, std::span<const void* const> inputs, void* output, size_t count) {
  with_element(call.datatype, [&]<class Element>(std::type_identity<Element>) {
    auto* const elements = static_cast<Element*>(output);
    switch (call.op) {
      case ncclProd:
        return fold<Element, Arithmetic<std::multiplies<>>>(inputs, elements, count, false);
      case ncclMax:
        return fold<Element, Best<std::greater<>>>(inputs, elements, count, false);
      case ncclMin:
        return fold<Element, Best<std::less<>>>(inputs, elements, count, false);
      default:
        return fold<Element, Arithmetic<std::plus<>>>(inputs, elements, count, call.op == ncclAvg);
    }
  });
}

void multiply(uint8_t datatype, const void* input, const void* scalar, void* output, size_t count) {
  with_element(datatype, [&]<class Element>(std::type_identity<Element>) {
    using Number = Working<Element>;
    const auto factor = Number(*static_cast<const Element*>(scalar));
    for (size_t i = 0; i < count; ++i) {
      const auto number = Number(static_cast<const Element*>(input)[i]);
      static_cast<Element*>(output)[i] = Element(Arithmetic<std::multiplies<>>()(number, factor));
    }
  });
}

}  // namespace latebind::detail::nccl::builtin
