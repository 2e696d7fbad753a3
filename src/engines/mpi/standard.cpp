#include "engines/mpi/standard.hpp"

#include "engines/mpi/constants.hpp"
#include "engines/mpi/table.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

int give_pair(int first, int second, int* first_out, int* second_out) {
  if (first_out == nullptr || second_out == nullptr) return MPI_ERR_ARG;
  *first_out = first;
  *second_out = second;
  return MPI_SUCCESS;
}

const constants::Number* find_class(int code) {
  if (code >= first_detailed_code && code <= MPI_ERR_LASTCODE) code %= class_count;
  const constants::Number* found = constants::find(constants::error_class, code);
  return found != nullptr ? found : constants::find(constants::tool_error, code);
}

}  // namespace

int get_version(int* version, int* subversion) {
  return give_pair(MPI_VERSION, MPI_SUBVERSION, version, subversion);
}

int get_abi_version(int* version, int* subversion) {
  return give_pair(MPI_ABI_VERSION, MPI_ABI_SUBVERSION, version, subversion);
}

int get_error_class(int code, int* error_class) {
  const constants::Number* found = find_class(code);
  if (found == nullptr || error_class == nullptr) return MPI_ERR_ARG;
  *error_class = found->standard;
  return MPI_SUCCESS;
}

int name_error_class(int code, char* text, int* length) {
  const constants::Number* found = find_class(code);
  return found != nullptr ? give_text(found->name, text, length, MPI_MAX_ERROR_STRING)
                          : MPI_ERR_ARG;
}

int give_text(std::string_view source, char* text, int* length, size_t capacity) {
  if (text == nullptr || length == nullptr) return MPI_ERR_ARG;
  *length = static_cast<int>(copy_text(source, text, capacity));
  return MPI_SUCCESS;
}

}  // namespace latebind::detail::mpi
