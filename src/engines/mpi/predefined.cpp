// The predefined datatypes, and what the predefined operations do to each.
#include <algorithm>
#include <complex>
#include <functional>

#include "engines/mpi/constants.hpp"
#include "engines/mpi/datatype.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

template <class Value>
struct Operands {
  [[nodiscard]] bool apply(bool is_asked, const auto& combine) const {
    for (MPI_Count i = 0; is_asked && i < count; ++i) {
      Value& result = static_cast<Value*>(inout)[i];
      result = static_cast<Value>(combine(static_cast<const Value*>(in)[i], result));
    }
    return is_asked;
  }

  const void* in;
  void* inout;
  MPI_Count count;
};

template <class Value>
bool bitwise(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  const Operands<Value> all{in, inout, count};
  return all.apply(op == MPI_BAND, std::bit_and()) || all.apply(op == MPI_BOR, std::bit_or()) ||
         all.apply(op == MPI_BXOR, std::bit_xor());
}

template <class Value>
bool logical(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  const Operands<Value> all{in, inout, count};
  return all.apply(op == MPI_LAND, std::logical_and()) ||
         all.apply(op == MPI_LOR, std::logical_or()) ||
         all.apply(op == MPI_LXOR, [](Value a, Value b) { return !a != !b; });
}

template <class Value>
bool arithmetic(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  // Unsigned integers wrap around, where signed ones are undefined.
  using Wide = std::conditional_t<std::is_integral_v<Value>, uint64_t, Value>;
  const Operands<Value> all{in, inout, count};
  return all.apply(op == MPI_SUM, std::plus<Wide>()) ||
         all.apply(op == MPI_PROD, std::multiplies<Wide>());
}

template <class Value>
bool real(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  const Operands<Value> all{in, inout, count};
  return all.apply(op == MPI_MIN, std::ranges::min) || all.apply(op == MPI_MAX, std::ranges::max) ||
         arithmetic<Value>(op, in, inout, count);
}

template <class Value>
bool integer(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  return real<Value>(op, in, inout, count) || bitwise<Value>(op, in, inout, count) ||
         logical<Value>(op, in, inout, count);
}

template <class Value, class Index>
struct Pair {
  Value value;
  Index index;
};

template <class Value, class Index>
bool located(MPI_Op op, const void* in, void* inout, MPI_Count count) {
  if (op != MPI_MINLOC && op != MPI_MAXLOC) return false;
  // Member by member, because the last pair's padding may lie outside the buffer.
  for (MPI_Count i = 0; i < count; ++i) {
    const auto& next = static_cast<const Pair<Value, Index>*>(in)[i];
    auto& best = static_cast<Pair<Value, Index>*>(inout)[i];
    const bool is_better = op == MPI_MINLOC ? next.value < best.value : next.value > best.value;
    if (is_better || (next.value == best.value && next.index < best.index)) best.index = next.index;
    if (is_better) best.value = next.value;
  }
  return true;
}

Layout basic(MPI_Aint size, MPI_Aint alignment) {
  return {{}, size, 1, {0, size}, {0, size}, alignment};
}

class List {
 public:
  using Handles = std::initializer_list<MPI_Datatype>;

  void add(const Layout& layout, Reducer* reduce, Handles handles) {
    for (MPI_Datatype const handle : handles) {
      const auto* constant = std::ranges::find(
          constants::datatype, reinterpret_cast<intptr_t>(handle), &constants::Handle::standard);
      all.emplace_back(Datatype{{{handle}, constant->name}, layout, {}, true, reduce});
    }
  }

  template <class Value>
  void add(Reducer* reduce, Handles handles) {
    add(basic(sizeof(Value), alignof(Value)), reduce, handles);
  }

  template <class Value>
  void add(Handles handles) {
    if constexpr (std::is_integral_v<Value>) {
      add<Value>(integer<Value>, handles);
    } else if constexpr (std::is_floating_point_v<Value>) {
      add<Value>(real<Value>, handles);
    } else {
      add<Value>(arithmetic<Value>, handles);
    }
  }

  template <class Value, class Index>
  void add_pair(Handles handles) {
    using Both = Pair<Value, Index>;
    const Type value({{}, basic(sizeof(Value), alignof(Value))});
    const Type index({{}, basic(sizeof(Index), alignof(Index))});
    add(Layout::of({{0, 1, value}, {offsetof(Both, index), 1, index}}), located<Value, Index>,
        handles);
  }

  std::vector<Type> all;
};

}  // namespace

// Fortran's default kinds are taken to be gfortran's.
std::vector<Type> Datatype::predefined() {
  List list;
  list.add<char>({MPI_CHAR, MPI_CHARACTER});
  list.add<int8_t>({MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INTEGER1});
  list.add<int16_t>({MPI_SHORT, MPI_INT16_T, MPI_INTEGER2});
  list.add<int32_t>({MPI_INT, MPI_INT32_T, MPI_INTEGER, MPI_INTEGER4});
  list.add<int64_t>(
      {MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_INTEGER8, MPI_AINT, MPI_COUNT, MPI_OFFSET});
  list.add<uint8_t>({MPI_UNSIGNED_CHAR, MPI_UINT8_T});
  list.add<uint16_t>({MPI_UNSIGNED_SHORT, MPI_UINT16_T});
  list.add<uint32_t>({MPI_UNSIGNED, MPI_UINT32_T});
  list.add<uint64_t>({MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T});
  list.add<float>({MPI_FLOAT, MPI_REAL, MPI_REAL4});
  list.add<double>({MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8});
  list.add<long double>({MPI_LONG_DOUBLE});
  list.add<std::complex<float>>(
      {MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8});
  list.add<std::complex<double>>(
      {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16});
  list.add<std::complex<long double>>({MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});

  list.add<uint8_t>(bitwise<uint8_t>, {MPI_BYTE});
  list.add<int8_t>(logical<int8_t>, {MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL1});
  list.add<int16_t>(logical<int16_t>, {MPI_LOGICAL2});
  list.add<int32_t>(logical<int32_t>, {MPI_LOGICAL, MPI_LOGICAL4});
  list.add<int64_t>(logical<int64_t>, {MPI_LOGICAL8});

  list.add_pair<short, int>({MPI_SHORT_INT});
  list.add_pair<int, int>({MPI_2INT, MPI_2INTEGER});
  list.add_pair<long, int>({MPI_LONG_INT});
  list.add_pair<float, int>({MPI_FLOAT_INT});
  list.add_pair<double, int>({MPI_DOUBLE_INT});
  list.add_pair<long double, int>({MPI_LONG_DOUBLE_INT});
  list.add_pair<float, float>({MPI_2REAL});
  list.add_pair<double, double>({MPI_2DOUBLE_PRECISION});

  // These are moved, but not reduced.
  list.add<char>(nullptr, {MPI_PACKED});
  list.add<wchar_t>(nullptr, {MPI_WCHAR});
  list.add(basic(2, 2), nullptr, {MPI_REAL2});
  list.add(basic(4, 2), nullptr, {MPI_COMPLEX4});
  list.add(basic(16, 16), nullptr, {MPI_REAL16, MPI_INTEGER16, MPI_LOGICAL16});
  list.add(basic(32, 16), nullptr, {MPI_COMPLEX32});
  return std::move(list.all);
}

}  // namespace latebind::detail::mpi::builtin
