// Functions throw an Error, and `entry` turns it into a result and a text to ask for.
#pragma once

#include <string>
#include <system_error>

#include "latebind/compat/nccl/nccl.h"
#include "loader/text.hpp"

namespace latebind::detail::nccl::builtin {

struct Error {
  ncclResult_t code;
  std::string text;
};

void require(bool holds, ncclResult_t code, const auto&... otherwise) {
  if (!holds) throw Error{code, concat(otherwise...)};
}

// What a pointer argument points to.
template <class Value>
Value& given(Value* pointer) {
  require(pointer != nullptr, ncclInvalidArgument, "an argument is null");
  return *pointer;
}

// Of a system call that sets errno.
template <class Result>
Result checked(Result result, const char* function) {
  if (result != Result(-1)) return result;  // NOLINT(performance-no-int-to-ptr): mmap's
  throw std::system_error(errno, std::system_category(), function);
}

// The exception that is being handled.
Error current_error() noexcept;
// This and current_error say "out of memory" instead if the text cannot be copied.
Error copy_of(const Error& error) noexcept;

// Keeps the text for ncclGetLastError and ncclGetErrorString, logs it, and returns the code.
ncclResult_t remember(const Error& error) noexcept;

// The same for the exception that is being handled, which also fails an open group.
ncclResult_t fail_call() noexcept;

// `function` returns a result, or nothing for success.
template <auto function, class... Arguments>
ncclResult_t entry(Arguments... arguments) {
  try {
    if constexpr (std::is_void_v<decltype(function(arguments...))>) {
      function(arguments...);
      return ncclSuccess;
    } else {
      return function(arguments...);
    }
  } catch (const Error&) {
    return fail_call();
  } catch (const std::exception&) {
    return fail_call();
  }
}

}  // namespace latebind::detail::nccl::builtin
