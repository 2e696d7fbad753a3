// Writes a Call out as the arguments of a provider's function.
#include <cstring>
#include <utility>

#include "apis/blas/backend.hpp"
#include "apis/blas/conversions.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

constexpr size_t max_integers = 20;

// Integers and pointers take their registers and stack words in order, whatever real numbers come
// between them, and a function ignores any extra arguments. So one signature calls every routine.
class Arguments {
 public:
  // The rest are Fortran's hidden lengths.
  Arguments() { integers_.fill(1); }

  void add(Index integer) { integers_[integer_count_++] = integer; }
  void add(const void* pointer) { add(reinterpret_cast<Index>(pointer)); }

  // A float travels in the low half of its register.
  void add_real(auto real) { std::memcpy(&reals_[real_count_++], &real, sizeof(real)); }

  // Room for a value that goes by reference.
  void* add_cell() {
    void* cell = &cells_[integer_count_];
    add(cell);
    return cell;
  }

  template <class Result>
  Result call(void* function) const {
    return [&]<size_t... index>(std::index_sequence<index...>) {
      using Function = Result(double, double, decltype(static_cast<Index>(index))...);
      return reinterpret_cast<Function*>(function)(reals_[0], reals_[1], integers_[index]...);
    }
    (std::make_index_sequence<max_integers>{});
  }

 private:
  std::array<Index, max_integers> integers_;
  std::array<double, 2> reals_{};
  double cells_[max_integers][2];
  size_t integer_count_ = 0, real_count_ = 0;
};

Index checked_integer(const Call& call, Parameter parameter, const Convention& convention) {
  const Index value = call.at<Index>(parameter);
  if (convention.bits == 64 || std::in_range<int32_t>(value)) return value;
  throw Refusal{concat("the argument ", value, " does not fit the provider's 32-bit integers. ",
                       "Select a BLAS with 64-bit integers, or builtin.")};
}

template <class Complex>
Value to_value(Complex result) {
  return {{result.real, result.imag}};
}

// `result` is the cell that was passed for a complex result, if one was.
Value invoke(void* function, const Arguments& arguments, const Routine& routine,
             const Convention& convention, const void* result) {
  if (routine.result == Kind::none || result != nullptr) {
    arguments.call<void>(function);
    return {result != nullptr ? load_number(result, routine, Kind::scalar) : 0};
  }
  if (routine.result == Kind::index) {
    // Some providers' CBLAS returns an int here too.
    return {{},
            convention.bits == 64 ? arguments.call<int64_t>(function)
                                  : arguments.call<int32_t>(function)};
  }
  if (routine.is_complex(routine.result)) {
    return routine.is_single() ? to_value(arguments.call<latebind_complex_float>(function))
                               : to_value(arguments.call<latebind_complex_double>(function));
  }
  const bool is_float = routine.returns_single() && !convention.returns_float_as_double;
  return {is_float ? arguments.call<float>(function) : arguments.call<double>(function)};
}

}  // namespace

Value call_cblas(void* function, const Convention& convention, const Call& call) {
  const Routine& routine = *call.routine;
  Arguments arguments;
  for (const Parameter parameter : routine.parameters()) {
    if (parameter.kind == Kind::pointer) {
      arguments.add(call.at<void*>(parameter));
    } else if (routine.is_complex(parameter.kind)) {
      store_number(arguments.add_cell(), routine, call.at<Number>(parameter));
    } else if (parameter.kind != Kind::scalar && parameter.kind != Kind::real) {
      arguments.add(checked_integer(call, parameter, convention));
    } else if (routine.is_single()) {
      arguments.add_real(static_cast<float>(call.at<Number>(parameter).real()));
    } else {
      arguments.add_real(call.at<Number>(parameter).real());
    }
  }
  void* result = routine.is_complex(routine.result) ? arguments.add_cell() : nullptr;
  if (result != nullptr) store_number(result, routine, 0);

  Value value = invoke(function, arguments, routine, {.bits = convention.bits}, result);
  if (routine.result == Kind::index) {
    value.position = call.n > 0 && call.incx > 0 ? value.position + 1 : 0;
  }
  return value;
}

Value call_fortran(void* function, const Convention& convention, const Call& call) {
  const Routine& routine = *call.routine;
  Arguments arguments;
  const bool has_result_argument =
      routine.is_complex(routine.result) && convention.returns_complex_by_argument;
  void* result = has_result_argument ? arguments.add_cell() : nullptr;
  if (result != nullptr) store_number(result, routine, 0);
  for (const Parameter parameter : routine.parameters()) {
    if (parameter.kind == Kind::layout) continue;
    if (parameter.kind == Kind::pointer) {
      arguments.add(call.at<void*>(parameter));
    } else if (is_option(parameter.kind)) {
      arguments.add(Letters::of(parameter.kind).letter(call.at<Index>(parameter)));
    } else if (parameter.kind != Kind::integer) {
      store_number(arguments.add_cell(), routine, call.at<Number>(parameter));
    } else {
      // Both processors are little-endian, so this serves either width.
      *static_cast<Index*>(arguments.add_cell()) = checked_integer(call, parameter, convention);
    }
  }
  return invoke(function, arguments, routine, convention, result);
}

}  // namespace latebind::detail::blas
