// The tool information interface. Its functions return errors and call no handler.
#include <algorithm>

#include "ranks.hpp"

using namespace ranks;

namespace {

struct Tools {
  Tools() {
    int level = -1;
    REQUIRE(MPI_T_init_thread(required_level, &level) == MPI_SUCCESS);
    CHECK(level == required_level);
  }
  Tools(const Tools&) = delete;
  ~Tools() { CHECK(MPI_T_finalize() == MPI_SUCCESS); }
};

struct Text {
  std::array<char, 256> data{};
  int length = data.size();
};

// What variables and events are described by.
struct Description {
  void check() const {
    INFO(std::string(name.data.data()));
    const Ints verbosities{
        MPI_T_VERBOSITY_USER_BASIC,   MPI_T_VERBOSITY_USER_DETAIL,   MPI_T_VERBOSITY_USER_ALL,
        MPI_T_VERBOSITY_TUNER_BASIC,  MPI_T_VERBOSITY_TUNER_DETAIL,  MPI_T_VERBOSITY_TUNER_ALL,
        MPI_T_VERBOSITY_MPIDEV_BASIC, MPI_T_VERBOSITY_MPIDEV_DETAIL, MPI_T_VERBOSITY_MPIDEV_ALL};
    CHECK(std::ranges::count(verbosities, verbosity) == 1);
    CHECK((binding >= MPI_T_BIND_NO_OBJECT && binding <= MPI_T_BIND_MPI_SESSION));
    // The standard ABI's predefined datatypes.
    CHECK((MPI_Type_toint(datatype) > 0x200 && MPI_Type_toint(datatype) < 0x300));
  }

  Text name, about;
  int verbosity = -1;
  int binding = -1;
  MPI_Datatype datatype = MPI_DATATYPE_NULL;
  MPI_T_enum enumeration = MPI_T_ENUM_NULL;
};

int number_of(int (*get)(int*)) {
  int count = -1;
  CHECK(get(&count) == MPI_SUCCESS);
  return count;
}

}  // namespace

TEST_CASE("control variables are described in the standard's terms, and can be read") {
  const Tools tools;
  int read = 0;
  for (int i = 0; i < number_of(MPI_T_cvar_get_num); ++i) {
    Description it;
    int scope = -1;
    const int code = MPI_T_cvar_get_info(i, it.name.data.data(), &it.name.length, &it.verbosity,
                                         &it.datatype, &it.enumeration, it.about.data.data(),
                                         &it.about.length, &it.binding, &scope);
    if (code != MPI_SUCCESS) {
      // Open MPI keeps the indices of components that it has closed.
      CHECK((code == MPI_T_ERR_INVALID_INDEX || code == MPI_T_ERR_INVALID));
      continue;
    }
    it.check();
    CHECK((scope >= MPI_T_SCOPE_CONSTANT && scope <= MPI_T_SCOPE_ALL_EQ));
    if (it.datatype != MPI_INT || it.binding != MPI_T_BIND_NO_OBJECT || read == 5) continue;

    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    int count = 0;
    REQUIRE(MPI_T_cvar_handle_alloc(i, nullptr, &handle, &count) == MPI_SUCCESS);
    CHECK(MPI_T_cvar_read(handle, Ints(count).data()) == MPI_SUCCESS);
    CHECK(MPI_T_cvar_handle_free(&handle) == MPI_SUCCESS);
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
    ++read;
  }
  CHECK(read > 0);
  int index = -1;
  CHECK(MPI_T_cvar_get_index("no such variable", &index) == MPI_T_ERR_INVALID_NAME);
}

TEST_CASE("performance variables are described, and bind to the caller's communicator") {
  const Tools tools;
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  REQUIRE(MPI_T_pvar_session_create(&session) == MPI_SUCCESS);
  for (int i = 0; i < number_of(MPI_T_pvar_get_num); ++i) {
    Description it;
    int kind = -1;
    Ints flags(3);
    if (MPI_T_pvar_get_info(i, it.name.data.data(), &it.name.length, &it.verbosity, &kind,
                            &it.datatype, &it.enumeration, it.about.data.data(), &it.about.length,
                            &it.binding, flags.data(), &flags[1], &flags[2]) != MPI_SUCCESS) {
      continue;
    }
    it.check();
    CHECK((kind >= MPI_T_PVAR_CLASS_STATE && kind <= MPI_T_PVAR_CLASS_GENERIC));
    int index = -1;
    MPI_T_pvar_get_index(it.name.data.data(), kind, &index);
    CHECK(index == i);

    // This one of Open MPI's has an element for each rank of its communicator.
    if (std::string(it.name.data.data()) != "pml_ob1_unexpected_msgq_length") continue;
    CHECK((it.binding == MPI_T_BIND_MPI_COMM && kind == MPI_T_PVAR_CLASS_SIZE));
    MPI_Comm comm = world;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    int count = 0;
    CHECK(MPI_T_pvar_handle_alloc(session, i, &comm, &handle, &count) == MPI_SUCCESS);
    CHECK(count == size);
    CHECK(MPI_T_pvar_read(session, handle, Ints(size).data()) == MPI_SUCCESS);
    MPI_T_pvar_handle_free(session, &handle);
    CHECK(handle == MPI_T_PVAR_HANDLE_NULL);
  }
  // MPICH's standard-ABI library crashes on this sentinel.
  if (!is_standard_abi()) {
    CHECK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    CHECK(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
  }
  MPI_T_pvar_session_free(&session);
  CHECK(session == MPI_T_PVAR_SESSION_NULL);
}

TEST_CASE("categories are found by name and list their variables") {
  const Tools tools;
  const int count = number_of(MPI_T_category_get_num);
  const auto describe = [](int index, Text& name, Ints& members) {
    Text about;
    return MPI_T_category_get_info(index, name.data.data(), &name.length, about.data.data(),
                                   &about.length, members.data(), &members[1], &members[2]);
  };
  int listed = 0;
  for (int i = 0; i < count; ++i) {
    Text name;
    Ints members(3);
    if (describe(i, name, members) != MPI_SUCCESS || members[0] == 0) continue;
    int index = -1;
    MPI_T_category_get_index(name.data.data(), &index);
    CHECK(index == i);
    Ints variables(members[0], -1);
    MPI_T_category_get_cvars(i, members[0], variables.data());
    CHECK(variables.back() >= 0);
    ++listed;
  }
  CHECK(listed > 0);
  Text name;
  Ints members(3);
  CHECK(describe(count, name, members) == MPI_T_ERR_INVALID_INDEX);
}

TEST_CASE("events and their sources are counted") {
  const Tools tools;
  if (!has("MPI_T_event_get_num")) {
    int count = 0;
    CHECK(MPI_T_event_get_num(&count) == MPI_ERR_UNSUPPORTED_OPERATION);
    return;
  }
  // No provider at hand has any, so mpi_test.cpp has a fake for their callbacks.
  CHECK(number_of(MPI_T_source_get_num) >= 0);
  CHECK(number_of(MPI_T_event_get_num) >= 0);
  int index = -1;
  CHECK(MPI_T_event_get_index("no such event", &index) == MPI_T_ERR_INVALID_NAME);
}
