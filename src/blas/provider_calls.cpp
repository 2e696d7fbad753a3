// Writes a Call out as the arguments of a provider's function.
#include <utility>

#include "blas/api.hpp"
#include "blas/backend.hpp"
#include "blas/words.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

constexpr size_t max_words = 20;
using Words = std::array<Word, max_words>;

// Room for each argument that goes by reference.
using Cells = std::array<Number, max_words>;

Index checked_integer(const Call& call, Parameter parameter, const Convention& convention) {
  const Index value = call.at<Index>(parameter);
  if (convention.bits == 64 || std::in_range<int32_t>(value)) return value;
  throw Refusal{concat("the argument ", value, " does not fit the provider's 32-bit integers. ",
                       "Select a BLAS with 64-bit integers, or builtin.")};
}

template <class Result>
Value to_value(Result result) {
  if constexpr (std::is_integral_v<Result>) {
    return {.number = {}, .position = static_cast<Index>(result)};
  } else if constexpr (std::is_class_v<Result>) {
    return {{result.real, result.imag}};
  } else {
    return {result};
  }
}

// The table's 64-bit member lends its signature. An int and an int64_t travel alike.
template <class Result, class... Arguments>
Value invoke(Result (*Table::*)(Arguments...), void* function, const Words& words) {
  return [&]<size_t... index>(std::index_sequence<index...>)->Value {
    const auto typed = reinterpret_cast<Result (*)(Arguments...)>(function);
    if constexpr (std::is_void_v<Result>) {
      typed(words[index].template as<Arguments>()...);
      return {};
    } else {
      return to_value(typed(words[index].template as<Arguments>()...));
    }
  }
  (std::index_sequence_for<Arguments...>{});
}

Value invoke_cblas(const Routine& routine, void* function, const Words& words) {
  switch (&routine - routines) {
#include "latebind/generated/blas_cblas_calls.inc"
    default:
      return {};
  }
}

// Fortran's arguments are all words, and it does not mind extra ones.
template <class Result>
Value invoke_fortran(void* function, const Words& words) {
  return [&]<size_t... index>(std::index_sequence<index...>) {
    using Function = Result(decltype(static_cast<Index>(index))...);
    return to_value(reinterpret_cast<Function*>(function)(words[index].integer...));
  }
  (std::make_index_sequence<max_words>{});
}

}  // namespace

Value call_cblas(void* function, const Convention& convention, const Call& call) {
  const Routine& routine = *call.routine;
  Words words{};
  Cells cells;
  size_t count = 0;
  for (const Parameter parameter : routine.parameters()) {
    Word& word = words[count];
    if (parameter.kind == Kind::pointer) {
      word.pointer = call.at<void*>(parameter);
    } else if (routine.is_complex(parameter.kind)) {
      store_number(word.pointer = &cells[count], routine, call.at<Number>(parameter));
    } else if (parameter.kind == Kind::scalar || parameter.kind == Kind::real) {
      word.real = call.at<Number>(parameter).real();
    } else {
      word.integer = checked_integer(call, parameter, convention);
    }
    ++count;
  }
  words[count].pointer = &cells[count];

  Value value = invoke_cblas(routine, function, words);
  if (routine.is_complex(routine.result))
    value.number = load_number(&cells[count], routine, Kind::scalar);
  if (routine.result == Kind::index) {
    // Some providers return an int here.
    if (convention.bits == 32) value.position = static_cast<int32_t>(value.position);
    value.position = call.n > 0 && call.incx > 0 ? value.position + 1 : 0;
  }
  return value;
}

Value call_fortran(void* function, const Convention& convention, const Call& call) {
  const Routine& routine = *call.routine;
  const bool has_result_argument =
      routine.is_complex(routine.result) && convention.returns_complex_by_argument;
  Words words;
  words.fill({.integer = 1});  // The hidden lengths, which follow the arguments.
  Cells cells;
  size_t count = 0;
  if (has_result_argument) words[count++].pointer = cells.data();
  for (const Parameter parameter : routine.parameters()) {
    if (parameter.kind == Kind::layout) continue;
    void* cell = &cells[count];
    Word& word = words[count++] = Word::of(cell);
    if (parameter.kind == Kind::pointer) {
      word.pointer = call.at<void*>(parameter);
    } else if (is_option(parameter.kind)) {
      word = Word::of(Letters::of(parameter.kind).letter(call.at<Index>(parameter)));
    } else if (parameter.kind != Kind::integer) {
      store_number(cell, routine, call.at<Number>(parameter));
    } else if (convention.bits == 64) {
      *static_cast<int64_t*>(cell) = call.at<Index>(parameter);
    } else {
      *static_cast<int32_t*>(cell) =
          static_cast<int32_t>(checked_integer(call, parameter, convention));
    }
  }

  if (routine.result == Kind::none || has_result_argument) {
    invoke_fortran<int>(function, words);
    return {has_result_argument ? load_number(cells.data(), routine, Kind::scalar) : 0};
  }
  if (routine.result == Kind::index) {
    return convention.bits == 64 ? invoke_fortran<int64_t>(function, words)
                                 : invoke_fortran<int32_t>(function, words);
  }
  if (routine.is_complex(routine.result)) {
    return routine.is_single() ? invoke_fortran<latebind_complex_float>(function, words)
                               : invoke_fortran<latebind_complex_double>(function, words);
  }
  const bool is_float =
      routine.is_single() && routine.result != Kind::real64 && !convention.returns_float_as_double;
  return is_float ? invoke_fortran<float>(function, words)
                  : invoke_fortran<double>(function, words);
}

}  // namespace latebind::detail::blas
