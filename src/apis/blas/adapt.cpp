// Reads the caller's arguments into a Call.
#include <cmath>
#include <cstdio>
#include <cstring>

#include "apis/blas/adapters.hpp"
#include "apis/blas/controls.hpp"
#include "apis/blas/conversions.hpp"
#include "dispatch/errors.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using dispatch::Frame;

void read_fortran(Call& call, const Frame& frame) {
  size_t count = 0;
  for (const Parameter parameter : call.routine->parameters()) {
    if (parameter.kind == Kind::layout) continue;
    void* pointer = frame.integer<void*>(count++);
    if (parameter.kind == Kind::pointer) {
      call.at<void*>(parameter) = pointer;
    } else if (is_option(parameter.kind)) {
      call.at<Index>(parameter) =
          Letters::of(parameter.kind).constant(*static_cast<char*>(pointer));
    } else if (parameter.kind == Kind::integer) {
      call.at<Index>(parameter) = load_integer(pointer, call.bits);
    } else {
      call.at<Number>(parameter) = load_number(pointer, *call.routine, parameter.kind);
    }
  }
}

// Returns the number of integers and pointers.
size_t read_cblas(Call& call, const Frame& frame) {
  const Routine& routine = *call.routine;
  size_t integers = 0;
  size_t reals = 0;
  for (const Parameter parameter : routine.parameters()) {
    if (parameter.kind == Kind::pointer) {
      call.at<void*>(parameter) = frame.integer<void*>(integers++);
    } else if (routine.is_complex(parameter.kind)) {
      call.at<Number>(parameter) =
          load_number(frame.integer<void*>(integers++), routine, parameter.kind);
    } else if (parameter.kind == Kind::scalar || parameter.kind == Kind::real) {
      call.at<Number>(parameter) =
          routine.is_single() ? frame.real<float>(reals++) : frame.real<double>(reals++);
    } else if (parameter.kind == Kind::integer && call.bits == 64) {
      call.at<Index>(parameter) = frame.integer<int64_t>(integers++);
    } else {
      call.at<Index>(parameter) = frame.integer<int32_t>(integers++);
    }
  }
  return integers;
}

void return_value(Frame& frame, const Routine& routine, Value value) {
  const Number number = value.number;
  frame.return_integer(value.position);
  if (routine.returns_single()) {
    frame.return_real(static_cast<float>(number.real()), static_cast<float>(number.imag()));
  } else {
    frame.return_real(number.real(), number.imag());
  }
}

// xerbla_ and xerbla_array_, for providers that have none that fits.
Value run_helper(size_t index, const Frame& frame) {
  const auto* text = frame.integer<const char*>(0);
  const auto integer = [&](size_t number) { return *frame.integer<const int*>(number); };
  // C callers omit the hidden length, so the name is taken to be Fortran 77's six characters.
  const bool has_length = std::string_view(function_names[index]) == "xerbla_array_";
  const size_t length = has_length ? integer(1) : strnlen(text, 6);
  throw Refusal{concat("argument ", integer(has_length ? 2 : 1), " of ",
                       printable(trim({text, length})), " is invalid")};
}

Value refuse(size_t index, std::string_view reason) noexcept {
  const char* function = function_names[index];
  std::array<char, 512> message{};
  std::snprintf(message.data(), message.size(), "%s: %.*s", function,
                static_cast<int>(reason.size()), reason.data());
  dispatch::fail({"blas", function, message.data()});
  return {{NAN, NAN}};
}

Value or_refusal(size_t index, const auto& compute, auto&... arguments) noexcept {
  try {
    return compute(arguments...);
  } catch (const Refusal& refusal) {
    return refuse(index, refusal.message);
  } catch (const std::bad_alloc&) {
    return refuse(index, "there is no memory for its work space");
  }
}

}  // namespace

void adapt(const dispatch::Closure* closures, size_t thunk, Frame& frame) noexcept {
  // Each backend has a table's worth of thunks, and the first has its closure.
  const size_t index = thunk % std::size(function_names);
  const auto& backend = *static_cast<const Backend*>(closures[thunk - index].context.load());
  const Form form = forms[index];
  if (form.language == Language::control) return run_control(backend.vendor, index, frame);
  if (form.language == Language::helper) {
    or_refusal(index, run_helper, index, frame);
    return;
  }
  const Routine& routine = routines[form.routine];
  Call call;
  call.routine = &routine;
  call.bits = form.bits;
  if (form.language == Language::fortran) {
    read_fortran(call, frame);
    return return_value(frame, routine, or_refusal(index, run, backend, call));
  }
  const size_t integers = read_cblas(call, frame);
  Value value = or_refusal(index, run, backend, call);
  if (routine.is_complex(routine.result) && form.language == Language::cblas) {
    store_number(frame.integer<void*>(integers), routine, value.number);
  }
  value.position = std::max<Index>(value.position - 1, 0);
  return_value(frame, routine, value);
}

}  // namespace latebind::detail::blas
