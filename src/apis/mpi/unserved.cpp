// With no provider, MPI_Init fails, the calls that are legal before it work, and the rest are
// fatal.
#include "apis/mpi/abi_info.hpp"
#include "apis/mpi/early_info.hpp"
#include "apis/mpi/refusal.hpp"
#include "config.hpp"
#include "engines/mpi/standard.hpp"

namespace latebind::detail::mpi {
namespace {

template <size_t index, class... Arguments>
int fail_to_start(Arguments...) {
  api.refuse(index, Level::error);
  return MPI_ERR_OTHER;
}

int answer_no(int* flag) {
  if (flag == nullptr) return MPI_ERR_ARG;
  *flag = 0;
  return MPI_SUCCESS;
}

// No session will come to call it.
int create_handler(MPI_Session_errhandler_function*, MPI_Errhandler* handler) {
  if (handler == nullptr) return MPI_ERR_ARG;
  *handler = MPI_ERRORS_RETURN;
  return MPI_SUCCESS;
}

int free_handler(MPI_Errhandler* handler) {
  if (handler == nullptr) return MPI_ERR_ARG;
  *handler = MPI_ERRHANDLER_NULL;
  return MPI_SUCCESS;
}

int library_version(char* text, int* length) {
  return give_text(api.report().text, text, length, MPI_MAX_LIBRARY_VERSION_STRING);
}

int error_string(int code, char* text, int* length) {
  if (code != MPI_ERR_OTHER) return name_error_class(code, text, length);
  return give_text(api.report().text, text, length, MPI_MAX_ERROR_STRING);
}

}  // namespace

std::unique_ptr<dispatch::Binding> make_unserved(const loader::ApiSpec&) {
  auto binding = std::make_unique<dispatch::TableBinding<Table>>(function_names, failing_calls);
  Table& table = binding->table;
  table.MPI_Init = fail_to_start<index_of("MPI_Init")>;
  table.MPI_Init_thread = fail_to_start<index_of("MPI_Init_thread")>;
  table.MPI_Session_init = fail_to_start<index_of("MPI_Session_init")>;
  table.MPI_T_init_thread = [](int, int*) -> int { return MPI_T_ERR_CANNOT_INIT; };
  if constexpr (config::has_api("mpi") && config::has_engines) serve_early_info(table);
  table.MPI_Session_create_errhandler = create_handler;
  table.MPI_Errhandler_free = free_handler;
  table.MPI_Abi_get_info = get_abi_info;
  table.MPI_Initialized = answer_no;
  table.MPI_Finalized = answer_no;
  table.MPI_Get_version = get_version;
  table.MPI_Abi_get_version = get_abi_version;
  table.MPI_Get_library_version = library_version;
  table.MPI_Error_class = get_error_class;
  table.MPI_Error_string = error_string;
  return binding;
}

void fail_call(size_t index, [[maybe_unused]] dispatch::Frame& frame) {
  if constexpr (config::has_api("mpi")) {
    if (api.report().usable != 0) return refuse_unsupported(index, frame);
  }
  // What MPI_ERRORS_ARE_FATAL does to a call before MPI_Init.
  log_and_abort(api.refuse(index, Level::debug));
}

}  // namespace latebind::detail::mpi
