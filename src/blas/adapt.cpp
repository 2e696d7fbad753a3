// Reads the caller's arguments into a Call.
#include <cmath>
#include <cstdio>
#include <cstring>

#include "blas/adapters.hpp"
#include "dispatch/failure.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

void read_fortran(Call& call, const Word* word) {
  for (const Parameter parameter : call.routine->parameters()) {
    if (parameter.kind == Kind::layout) continue;
    void* pointer = word++->pointer;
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

void read_cblas(Call& call, const Word* word) {
  for (const Parameter parameter : call.routine->parameters()) {
    if (parameter.kind == Kind::pointer) {
      call.at<void*>(parameter) = word->pointer;
    } else if (call.routine->is_complex(parameter.kind)) {
      call.at<Number>(parameter) = load_number(word->pointer, *call.routine, parameter.kind);
    } else if (parameter.kind == Kind::scalar || parameter.kind == Kind::real) {
      call.at<Number>(parameter) = word->real;
    } else {
      call.at<Index>(parameter) = word->integer;
    }
    ++word;
  }
}

// xerbla_ and xerbla_array_, for providers that have none that fits.
Value run_helper(size_t index, const Word* words) {
  const auto* text = words[0].as<const char*>();
  const std::string_view name = function_names[index].text;
  // C callers omit the hidden length, so the name is taken to be Fortran 77's six characters.
  const bool has_length = name == "xerbla_array_";
  const size_t length = has_length ? load_integer(words[1].pointer, 32) : strnlen(text, 6);
  throw Refusal{concat("argument ", load_integer(words[has_length ? 2 : 1].pointer, 32), " of ",
                       printable(trim({text, length})), " is invalid")};
}

Value run_routine(const Backend& backend, Form form, const Word* words) {
  const Routine& routine = routines[form.routine];
  Call call;
  call.routine = &routine;
  call.bits = form.bits;
  (form.language == Language::fortran ? read_fortran : read_cblas)(call, words);
  return run(backend, call);
}

Value refuse(size_t index, std::string_view reason) noexcept {
  const char* function = function_names[index].text;
  std::array<char, 512> message{};
  std::snprintf(message.data(), message.size(), "%s: %.*s", function,
                static_cast<int>(reason.size()), reason.data());
  dispatch::fail({"blas", function, message.data()});
  return {{NAN, NAN}};
}

}  // namespace

Value adapt(const Backend& backend, size_t index, const Word* words) noexcept {
  Value value;
  try {
    value = index < helper_count ? run_helper(index, words)
                                 : run_routine(backend, forms[index - helper_count], words);
  } catch (const Refusal& refusal) {
    value = refuse(index, refusal.message);
  } catch (const std::bad_alloc&) {
    value = refuse(index, "there is no memory for its work space");
  }
  if (index < helper_count || forms[index - helper_count].language == Language::fortran)
    return value;

  const Routine& routine = routines[forms[index - helper_count].routine];
  if (routine.is_complex(routine.result)) {
    store_number(words[routine.parameters().size()].pointer, routine, value.number);
  }
  value.position = std::max<Index>(value.position - 1, 0);
  return value;
}

}  // namespace latebind::detail::blas
