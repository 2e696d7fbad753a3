// Starting MPI fails if the world's size shows that the library does not belong to the launcher.

#include "apis/mpi/binding.hpp"
#include "apis/mpi/copies.hpp"
#include "apis/mpi/faults.hpp"
#include "apis/mpi/launcher.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

constinit CopyOnWrite<std::string> failure;

[[noreturn]] void abort_after_failed_start() { log_and_abort(*failure.get()); }

// `start(size)` starts MPI and gives the world's size.
int start_checked(const char* function, const auto& start) {
  try {
    const ExpectedWorld expected;
    int size = 0;
    if (const int code = start(size); code != MPI_SUCCESS) return code;
    const loader::Problem mismatch = expected.find_mismatch(size);
    if (!mismatch) return MPI_SUCCESS;
    log(Level::error, failure.set(concat(function, " failed: ", mismatch->reason, ".\n  fix: ",
                                         mismatch->fix, "\n", current_binding().c_report().text)));
  } catch (const std::exception&) {
    return MPI_ERR_NO_MEM;
  }
  // A program that ignores the error must not go on as one of several rank 0s.
  redirect_all_copies(abort_after_failed_start);
  return MPI_ERR_OTHER;
}

int get_world_size(int code, int& size) {
  return code == MPI_SUCCESS ? current_table().MPI_Comm_size(MPI_COMM_WORLD, &size) : code;
}

int init(int* argc, char*** argv) {
  return start_checked("MPI_Init", [&](int& size) {
    return get_world_size(current_binding().inner.MPI_Init(argc, argv), size);
  });
}

int init_thread(int* argc, char*** argv, int required, int* provided) {
  return start_checked("MPI_Init_thread", [&](int& size) {
    return get_world_size(current_binding().inner.MPI_Init_thread(argc, argv, required, provided),
                          size);
  });
}

int session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
  return start_checked("MPI_Session_init", [&](int& size) {
    const Table& mpi = current_table();
    int code = current_binding().inner.MPI_Session_init(info, errhandler, session);
    if (code != MPI_SUCCESS) return code;
    ++open_sessions;
    MPI_Group world = MPI_GROUP_NULL;
    code = mpi.MPI_Group_from_session_pset(*session, "mpi://WORLD", &world);
    if (code != MPI_SUCCESS) return code;
    mpi.MPI_Group_size(world, &size);
    return mpi.MPI_Group_free(&world);
  });
}

int session_finalize(MPI_Session* session) {
  const int code = current_binding().inner.MPI_Session_finalize(session);
  if (code != MPI_SUCCESS) return code;
  has_finalised_session = true;
  --open_sessions;
  return code;
}

}  // namespace

void Binding::check_world_at_start() {
  table.MPI_Init = init;
  table.MPI_Init_thread = init_thread;
  table.MPI_Session_init = session_init;
  table.MPI_Session_finalize = session_finalize;
}

}  // namespace latebind::detail::mpi
