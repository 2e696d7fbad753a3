// The answers that the standard ABI fixes, whichever the provider.
#pragma once

#include <string_view>

#include "latebind/mpi_types.h"

namespace latebind::detail::mpi {

// An error code is its class, or, to keep the provider's detailed message within reach,
// first_detailed_code + class_count * (the message's slot) + class.
inline constexpr int class_count = 128;
inline constexpr int first_detailed_code = 2048;

constexpr bool is_of_class(int code, int error_class) {
  const bool is_detailed = code >= first_detailed_code && code <= LATEBIND_MPI_ERR_LASTCODE;
  return (is_detailed ? code % class_count : code) == error_class;
}

int get_version(int* version, int* subversion);
int get_abi_version(int* version, int* subversion);
int get_error_class(int code, int* error_class);
int name_error_class(int code, char* text, int* length);

int give_text(std::string_view source, char* text, int* length, size_t capacity);

}  // namespace latebind::detail::mpi
