// Starting processes and connecting to them. Not every provider can, so this is a suite apart.
#include "ranks.hpp"

using namespace ranks;

namespace {

// Each child's application number.
Ints hear_from(MPI_Comm children) {
  int count = 0;
  MPI_Comm_remote_size(children, &count);
  Ints numbers(count, -1);
  MPI_Allgather(nullptr, 0, MPI_INT, numbers.data(), 1, MPI_INT, children);
  MPI_Comm_disconnect(&children);
  CHECK(children == MPI_COMM_NULL);
  return numbers;
}

}  // namespace

void ranks::answer_parent() {
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  int* number = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(world, MPI_APPNUM, &number, &is_set);
  MPI_Allgather(number, 1, MPI_INT, nullptr, 0, MPI_INT, parent);
  MPI_Comm_disconnect(&parent);
}

TEST_SUITE_BEGIN("dynamic");

TEST_CASE("a spawned copy of this program finds its parent") {
  MPI_Comm children = MPI_COMM_NULL;
  REQUIRE(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, world, &children,
                         MPI_ERRCODES_IGNORE) == MPI_SUCCESS);
  CHECK(hear_from(children) == Ints{0});
}

TEST_CASE("several commands are spawned, with arrays that only the root gives") {
  // Debian's mpirun of this release crashes on it, even for a directly linked program.
  if (is_provider("openmpi 5.0.7")) return;
  std::array commands{program, program};
  std::array infos{MPI_INFO_NULL, info_with("wdir", "/")};
  const Ints counts{1, 1};
  Ints codes(2, -1);
  MPI_Comm children = MPI_COMM_NULL;
  const bool is_root = rank == 0;
  REQUIRE(MPI_Comm_spawn_multiple(2, is_root ? commands.data() : nullptr, MPI_ARGVS_NULL,
                                  is_root ? counts.data() : nullptr,
                                  is_root ? infos.data() : nullptr, 0, world, &children,
                                  codes.data()) == MPI_SUCCESS);
  if (is_root) CHECK(codes == Ints(2, MPI_SUCCESS));
  CHECK(hear_from(children) == Ints{0, 1});
  MPI_Info_free(&infos[1]);
}

TEST_CASE("two ranks meet at a published port") {
  std::array<char, MPI_MAX_PORT_NAME> port{};
  if (rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    MPI_Publish_name("latebind", MPI_INFO_NULL, port.data());
    CHECK(port[0] != '\0');
  }
  MPI_Barrier(world);
  if (size > 1 && rank < 2) {
    if (rank == 1) MPI_Lookup_name("latebind", MPI_INFO_NULL, port.data());
    MPI_Comm link = MPI_COMM_NULL;
    const auto meet = rank == 0 ? MPI_Comm_accept : MPI_Comm_connect;
    REQUIRE(meet(port.data(), MPI_INFO_NULL, 0, MPI_COMM_SELF, &link) == MPI_SUCCESS);
    int peer = rank;
    MPI_Sendrecv_replace(&peer, 1, MPI_INT, 0, 0, 0, 0, link, MPI_STATUS_IGNORE);
    CHECK(peer == 1 - rank);
    MPI_Comm_disconnect(&link);
  }
  if (rank == 0) {
    MPI_Unpublish_name("latebind", MPI_INFO_NULL, port.data());
    MPI_Close_port(port.data());
  }
}

TEST_SUITE_END();
