// Sessions, beside the world model.
#include <algorithm>

#include "ranks.hpp"

using namespace ranks;

namespace {

// MPI_SESSION_NULL if the provider has no sessions.
MPI_Session start_session() {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (!SERVED(no_object, MPI_Session_create_errhandler, on_session_error, &handler)) {
    const Raised raised;
    CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session) ==
          MPI_ERR_UNSUPPORTED_OPERATION);
    return MPI_SESSION_NULL;
  }
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  // MPICH 4.0 and Intel MPI ignore the handler above.
  MPI_Session_set_errhandler(session, MPI_ERRORS_RETURN);
  MPI_Errhandler found = MPI_ERRHANDLER_NULL;
  MPI_Session_get_errhandler(session, &found);
  CHECK(found == MPI_ERRORS_RETURN);
  MPI_Errhandler_free(&found);
  MPI_Session_set_errhandler(session, handler);
  MPI_Errhandler_free(&handler);
  return session;
}

std::vector<std::string> process_sets_of(MPI_Session session) {
  int count = 0;
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    std::array<char, MPI_MAX_PSET_NAME_LEN> name{};
    int length = name.size();
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name.data());
    names.emplace_back(name.data());
  }
  return names;
}

}  // namespace

TEST_CASE("a session's process set becomes a communicator") {
  MPI_Session session = start_session();
  if (session == MPI_SESSION_NULL) return;
  CHECK(MPI_Session_fromint(MPI_Session_toint(session)) == session);
  CHECK(std::ranges::count(process_sets_of(session), "mpi://WORLD") == 1);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Session_get_pset_info(session, "mpi://WORLD", &info);
  CHECK(value_in(info, "mpi_size") == std::to_string(size));
  MPI_Info_free(&info);

  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "latebind", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
  MPI_Group_free(&group);
  int total = 1;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm);
  CHECK(total == size);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
  CHECK(session == MPI_SESSION_NULL);
}

TEST_CASE("a session's handler gets the caller's handle and code") {
  MPI_Session session = start_session();
  if (session == MPI_SESSION_NULL) return;
  {
    const Raised raised;
    MPI_Session_call_errhandler(session, MPI_ERR_SESSION);
    CHECK(raised.class_on(session, MPI_ERR_SESSION) == MPI_ERR_SESSION);
  }
  MPI_Session_finalize(&session);
}
