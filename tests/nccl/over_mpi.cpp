// The built-in NCCL's tests, under an MPI launcher. The argument is the ranks in each process.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <mpi.h>
#include <array>
#include <filesystem>
#include <iostream>
#include <thread>
#include <vector>

#include "properties.hpp"

namespace {

int process = 0;
int processes = 0;
int ranks_in_each = 1;

struct Ranks {
  Ranks() {
    ncclUniqueId id{};
    if (process == processes - 1) REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
    MPI_Bcast(&id, sizeof(id), MPI_BYTE, processes - 1, MPI_COMM_WORLD);
    ncclGroupStart();
    for (int i = 0; i < ranks_in_each; ++i) {
      ncclCommInitRank(&comms[i], processes * ranks_in_each, id, process * ranks_in_each + i);
    }
    REQUIRE(ncclGroupEnd() == ncclSuccess);
  }
  Ranks(const Ranks&) = delete;
  ~Ranks() {
    for (ncclComm_t comm : comms) ncclCommDestroy(comm);
  }

  std::vector<ncclComm_t> comms = std::vector<ncclComm_t>(ranks_in_each);
};

void check_count(ncclComm_t comm, int expected) {
  int count = 1;
  CHECK(ncclAllReduce(&count, &count, 1, ncclInt, ncclSum, comm, nullptr) == ncclSuccess);
  CHECK(count == expected);
}

}  // namespace

TEST_CASE("every call agrees with serial code, and no wildcard of the program's hears of it") {
  int caught = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&caught, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
  const Ranks ranks;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
    CHECK_FALSE(std::filesystem::read_symlink(file).string().starts_with("/memfd:latebind"));
  }
  check_every_call(ranks.comms, 1);
  check_large_calls(ranks.comms, 1 << 20);
  check_split(ranks.comms);

  // The first process stays out of these, and waits in MPI meanwhile.
  ncclUniqueId id{};
  if (process == 1) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof(id), MPI_BYTE, 1, MPI_COMM_WORLD);
  if (process > 0) {
    std::array<ncclComm_t, 2> comms{};
    REQUIRE(ncclCommInitRank(comms.data(), processes - 1, id, process - 1) == ncclSuccess);
    check_count(comms[0], processes - 1);
    CHECK(ncclCommInitRank(&comms[1], processes - 1, id, process - 1) != ncclSuccess);
    int excluded = 0;
    if (ranks_in_each == 1) {
      REQUIRE(ncclCommShrink(ranks.comms[0], &excluded, 1, &comms[1], nullptr, 0) == ncclSuccess);
      check_count(comms[1], processes - 1);
    }
    for (ncclComm_t comm : comms) ncclCommDestroy(comm);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Test(&wildcard, &caught, MPI_STATUS_IGNORE);
  REQUIRE(caught == 0);
  MPI_Cancel(&wildcard);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
}

TEST_CASE("ranks that disagree all get an error") {
  const Ranks ranks;
  std::vector<int> values(2);
  ncclGroupStart();
  for (ncclComm_t comm : ranks.comms) {
    ncclBcast(values.data(), process == 0 ? 1 : 2, ncclInt, 0, comm, nullptr);
  }
  CHECK(ncclGroupEnd() == ncclInvalidUsage);
  CHECK(std::string(ncclGetLastError(nullptr)).find("the ranks disagree") != std::string::npos);
}

TEST_CASE("two communicators can be made at once, by a group or by threads") {
  for (int turn = 0; turn < 20; ++turn) {
    std::array<ncclUniqueId, 2> ids{};
    std::array<ncclComm_t, 2> comms{};
    for (int i = 0; i < 2; ++i) {
      if (process == i % processes) ncclGetUniqueId(&ids[i]);
      MPI_Bcast(&ids[i], sizeof(ids[i]), MPI_BYTE, i % processes, MPI_COMM_WORLD);
    }
    const auto join = [&](int i) {
      CHECK(ncclCommInitRank(&comms[i], processes, ids[i], process) == ncclSuccess);
    };
    if (turn % 10 == 0) {
      const std::jthread other(join, 1);
      join(0);
    } else {
      ncclGroupStart();
      for (const int i : {0, 1}) join(i);
      CHECK(ncclGroupEnd() == ncclSuccess);
    }
    for (ncclComm_t comm : comms) {
      check_count(comm, processes);
      ncclCommDestroy(comm);
    }
  }
}

TEST_CASE("ranks that disagree on the size both get the reason") {
  ncclUniqueId id{};
  if (process == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, MPI_COMM_WORLD);
  if (process > 1) return;
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, 2 + process, id, process) == ncclInvalidUsage);
  CHECK(std::string(ncclGetLastError(nullptr)).find("another gave 2") != std::string::npos);
}

TEST_CASE("settings that cannot be followed over MPI are refused by name") {
  for (const auto& [name, value] :
       {std::pair{"NCCL_COMM_ID", "127.0.0.1:5000"}, {"NCCL_SOCKET_IFNAME", "=l,lo0"}}) {
    const std::string before = getenv(name) != nullptr ? getenv(name) : "";
    setenv(name, value, 1);
    ncclUniqueId id{};
    CHECK(ncclGetUniqueId(&id) != ncclSuccess);
    CHECK(std::string(ncclGetLastError(nullptr)).find(name) != std::string::npos);
    setenv(name, before.c_str(), 1);
  }
}

int main(int argc, char** argv) {
  if (argc > 1) ranks_in_each = std::stoi(argv[1]);
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &process);
  MPI_Comm_size(MPI_COMM_WORLD, &processes);
  doctest::Context context;
  context.setOption("minimal", true);
  const int result = context.run();
  MPI_Barrier(MPI_COMM_WORLD);
  if (process == 0) std::cout << processes * ranks_in_each << " ranks are done\n";
  MPI_Finalize();
  return result;
}
