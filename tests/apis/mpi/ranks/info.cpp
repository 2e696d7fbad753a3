// Info objects.
#include "ranks.hpp"

using namespace ranks;

namespace {

std::vector<std::string> keys_of(MPI_Info info) {
  int count = -1;
  MPI_Info_get_nkeys(info, &count);
  std::vector<std::string> keys;
  for (int i = 0; i < count; ++i) {
    std::array<char, MPI_MAX_INFO_KEY> key{};
    MPI_Info_get_nthkey(info, i, key.data());
    keys.emplace_back(key.data());
  }
  return keys;
}

}  // namespace

TEST_CASE("an info object keeps its keys and values") {
  MPI_Info info = info_with("colour", "green");
  MPI_Info copy = MPI_INFO_NULL;
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "colour");
  CHECK(value_in(info, "colour") == "(unset)");
  CHECK(ERROR_ON(no_object, MPI_Info_delete(info, "colour")) == MPI_ERR_INFO_NOKEY);
  CHECK(keys_of(copy) == std::vector<std::string>{"colour"});
  int length = -1;
  int is_set = 0;
  MPI_Info_get_valuelen(copy, "colour", &length, &is_set);
  CHECK((length == 5 && is_set == 1));

  std::array<char, 4> start{};
  length = start.size();
  if (SERVED(no_object, MPI_Info_get_string, copy, "colour", &length, start.data(), &is_set)) {
    CHECK((length == 6 && std::string(start.data()) == "gre"));
  }
  MPI_Info_free(&copy);
  MPI_Info_free(&info);
  CHECK(info == MPI_INFO_NULL);
}

TEST_CASE("a long key or value is kept whole, or refused by a provider with lower limits") {
  const std::string key(200, 'k');
  const std::string value(1000, 'v');
  MPI_Info info = info_with("short", "v");
  if (is_provider("openmpi")) {
    CHECK(ERROR_ON(no_object, MPI_Info_set(info, key.c_str(), "v")) == MPI_ERR_INFO_KEY);
    CHECK(ERROR_ON(no_object, MPI_Info_set(info, "k", value.c_str())) == MPI_ERR_INFO_VALUE);
  } else {
    MPI_Info_set(info, key.c_str(), value.c_str());
    CHECK(keys_of(info).back() == key);
    CHECK(value_in(info, key) == value);
  }
  MPI_Info_free(&info);
}

TEST_CASE("the environment's info objects can be read") {
  const auto check_readable = [](MPI_Info info) {
    REQUIRE(info != MPI_INFO_NULL);
    for (const std::string& key : keys_of(info)) CHECK(value_in(info, key) != "(unset)");
  };
  check_readable(MPI_INFO_ENV);
  MPI_Info info = MPI_INFO_NULL;
  if (SERVED(no_object, MPI_Info_create_env, 1, &program, &info)) {
    check_readable(info);
    MPI_Info_free(&info);
  }
  if (SERVED(no_object, MPI_Get_hw_resource_info, &info)) {
    check_readable(info);
    MPI_Info_free(&info);
  }
  if (SERVED(no_object, MPI_Abi_get_info, &info)) {
    REQUIRE(info != MPI_INFO_NULL);
    CHECK(value_in(info, "mpi_aint_size") == std::to_string(sizeof(MPI_Aint)));
    MPI_Info_free(&info);
  }
}

TEST_CASE("a communicator takes hints") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Info info = info_with("mpi_assert_allow_overtaking", "true");
  MPI_Comm_set_info(comm, info);
  MPI_Info_free(&info);
  MPI_Comm_get_info(comm, &info);
  CHECK(value_in(info, "mpi_assert_allow_overtaking") == "true");
  MPI_Info_free(&info);
  MPI_Comm_free(&comm);
}
