// The last net under a library that does not belong to the launcher.

#include "loader/text.hpp"
#include "mpi/binding.hpp"
#include "mpi/launcher.hpp"

namespace latebind::detail::mpi {
namespace {

constinit Published<std::string> failure;

[[noreturn]] void abort_after_failed_start() { log_and_abort(*failure.get()); }

// A program that ignores the error must not go on as one of several rank 0s.
void make_later_calls_fatal() {
  auto* entries = const_cast<dispatch::Entry*>(current_binding().entries());
  for (size_t index = 0; index < std::size(function_names); ++index) {
    const std::string_view name = function_names[index].text;
    if (name == "MPI_Initialized" || name == "MPI_Finalized" || name == "MPI_Abort" ||
        name.ends_with("_version") || name.starts_with("MPI_Error_")) {
      continue;
    }
    for (dispatch::Entry* table : {entries, reinterpret_cast<dispatch::Entry*>(&slots)}) {
      __atomic_store_n(&table[index], &abort_after_failed_start, __ATOMIC_RELEASE);
    }
  }
}

int check_size(const char* function, int size) noexcept {
  try {
    const loader::Objection mismatch = check_world_size(size);
    if (!mismatch) return MPI_SUCCESS;
    log(Level::error, failure.set(concat(function, " failed: ", mismatch->reason, ".\n  fix: ",
                                         mismatch->fix, "\n", current_binding().c_report().text)));
  } catch (const std::exception&) {
    return MPI_ERR_NO_MEM;
  }
  make_later_calls_fatal();
  return MPI_ERR_OTHER;
}

int check_world(int code) {
  int size = 0;
  if (code == MPI_SUCCESS) code = current_table().MPI_Comm_size(MPI_COMM_WORLD, &size);
  return code == MPI_SUCCESS ? check_size("MPI_Init", size) : code;
}

int init(int* argc, char*** argv) {
  return check_world(current_binding().unchecked.init(argc, argv));
}

int init_thread(int* argc, char*** argv, int required, int* provided) {
  return check_world(current_binding().unchecked.init_thread(argc, argv, required, provided));
}

int session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  const Table& mpi = current_table();
  int code = current_binding().unchecked.session_init(info, errhandler, session);
  MPI_Group world = MPI_GROUP_NULL;
  if (code == MPI_SUCCESS) code = mpi.MPI_Group_from_session_pset(*session, "mpi://WORLD", &world);
  if (code != MPI_SUCCESS) return code;
  int size = 0;
  mpi.MPI_Group_size(world, &size);
  mpi.MPI_Group_free(&world);
  return check_size("MPI_Session_init", size);
}

}  // namespace

void Binding::check_world_at_start() {
  unchecked = {table.MPI_Init, table.MPI_Init_thread, table.MPI_Session_init};
  table.MPI_Init = init;
  table.MPI_Init_thread = init_thread;
  table.MPI_Session_init = session_init;
}

}  // namespace latebind::detail::mpi
