// Where a real NCCL would hang or crash, the built-in explains.
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <csignal>
#include <filesystem>
#include <random>
#include <set>

#include "ranks.hpp"

using namespace std::chrono_literals;

namespace {

// Rank 2 of 3 makes the odd call.
void check_disagreement(const std::function<ncclResult_t(bool, float*, ncclComm_t)>& call,
                        const std::string& usual, const std::string& odd) {
  on_processes(3, [&](int rank, ncclComm_t comm) {
    std::vector<float> values(300'000, 1);
    const auto start = Clock::now();
    const ncclResult_t result = call(rank == 2, values.data(), comm);
    CHECK(Clock::now() - start < 5s);
    CHECK(result == ncclInvalidUsage);
    for (const auto& part : {usual, odd, std::string("rank 2")}) {
      CHECK_CONTAINS(ncclGetErrorString(result), part);
    }
    CHECK(values == std::vector<float>(values.size(), 1));
    ncclResult_t state = ncclSuccess;
    ncclCommGetAsyncError(comm, &state);
    CHECK((state == result && sum(rank, comm) == result));
  });
}

std::set<std::string> our_traces() {
  std::set<std::string> traces;
  for (const auto& file : std::filesystem::directory_iterator("/dev/shm")) {
    if (contains(file.path().string(), "nccl")) traces.insert(file.path());
  }
  for (const auto& file : std::filesystem::directory_iterator(scratch)) traces.insert(file.path());
  return traces;
}

// Shared with forked ranks.
template <class Value>
std::atomic<Value>& shared() {
  return *static_cast<std::atomic<Value>*>(
      mmap(nullptr, sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

ncclResult_t keep_busy(ncclComm_t comm, int rank, int size, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(100'000);
  ncclResult_t result = ncclSuccess;
  while (result == ncclSuccess) {
    const size_t count = random() % 2 == 0 ? 1 : values.size() / 2;
    const unsigned choice = random() % 4;
    ncclComm_t part = nullptr;
    ncclGroupStart();
    if (choice == 0)
      ncclAllReduce(values.data(), values.data(), count, ncclFloat, ncclSum, comm, nullptr);
    if (choice == 1) ncclBcast(values.data(), count, ncclFloat, random() % size, comm, nullptr);
    if (choice == 2) ncclCommSplit(comm, 0, 0, &part, nullptr);
    if (choice == 3) {
      ncclSend(values.data(), count, ncclFloat, (rank + 1) % size, comm, nullptr);
      ncclRecv(&values[count], count, ncclFloat, (rank + size - 1) % size, comm, nullptr);
    }
    result = ncclGroupEnd();
    ncclCommDestroy(part);
  }
  return result;
}

}  // namespace

TEST_CASE("ranks that disagree all get an error that names them and both calls") {
  const auto all_reduce = [](float* values, size_t count, ncclDataType_t type, ncclRedOp_t op,
                             ncclComm_t comm) {
    return ncclAllReduce(values, values, count, type, op, comm, nullptr);
  };
  check_disagreement(
      [&](bool is_odd, float* values, ncclComm_t comm) {
        return all_reduce(values, is_odd ? 7 : 300'000, ncclFloat, ncclSum, comm);
      },
      "count 300000", "count 7");
  check_disagreement(
      [&](bool is_odd, float* values, ncclComm_t comm) {
        return all_reduce(values, 4, is_odd ? ncclInt : ncclFloat, ncclSum, comm);
      },
      "float32", "int32");
  check_disagreement(
      [&](bool is_odd, float* values, ncclComm_t comm) {
        return all_reduce(values, 4, ncclFloat, is_odd ? ncclMax : ncclSum, comm);
      },
      "sum", "max");
  check_disagreement(
      [](bool is_odd, float* values, ncclComm_t comm) {
        return ncclBcast(values, 4, ncclFloat, is_odd ? 1 : 0, comm, nullptr);
      },
      "root 0", "root 1");
  check_disagreement(
      [&](bool is_odd, float* values, ncclComm_t comm) {
        return is_odd ? ncclBcast(values, 4, ncclFloat, 0, comm, nullptr)
                      : all_reduce(values, 4, ncclFloat, ncclSum, comm);
      },
      "ncclAllReduce", "ncclBroadcast");
  check_disagreement(
      [&](bool is_odd, float* values, ncclComm_t comm) {
        return is_odd ? ncclRecv(values, 4, ncclFloat, 0, comm, nullptr)
                      : all_reduce(values, 4, ncclFloat, ncclSum, comm);
      },
      "deadlock", "ncclRecv(count 4, float32, peer 0)");
}

TEST_CASE("a receive of another count is an error, and so are two long sends outside a group") {
  on_threads(2, [](int rank, ncclComm_t comm) {
    std::array<int, 4> values{};
    if (rank == 0) ncclSend(values.data(), 4, ncclInt, 1, comm, nullptr);
    if (rank == 1) CHECK(ncclRecv(values.data(), 3, ncclInt, 0, comm, nullptr) == ncclInvalidUsage);
    CHECK(sum(rank, comm) == ncclInvalidUsage);
    CHECK_CONTAINS(ncclGetLastError(comm), "rank 0 ncclSend(count 4, int32, peer 1)");
  });
  on_threads(2, [](int rank, ncclComm_t comm) {
    CHECK(ncclSend(std::vector<char>(1 << 20).data(), 1 << 20, ncclChar, 1 - rank, comm, nullptr) ==
          ncclInvalidUsage);
    CHECK_CONTAINS(ncclGetLastError(comm), "belong in one group");
  });
}

TEST_CASE("a slow rank is no deadlock, and those who wait for it sleep") {
  on_processes(8, [](int rank, ncclComm_t comm) {
    if (rank == 0) std::this_thread::sleep_for(2s);
    const clock_t start = clock();
    CHECK((sum(rank, comm) == ncclSuccess && rank == 28));
    CHECK(clock() - start < CLOCKS_PER_SEC / 10);
  });
}

TEST_CASE("ranks that disagree on the size, or take one rank twice, all get an error") {
  for (const bool is_size : {true, false}) {
    const ncclUniqueId id = new_id();
    in_threads(2, [&](int index) {
      ncclComm_t comm = nullptr;
      CHECK(ncclCommInitRank(&comm, is_size ? 2 + index : 3, id, is_size ? index : 1) ==
            ncclInvalidUsage);
      CHECK_CONTAINS(ncclGetLastError(nullptr), is_size ? "to which another gave" : "as rank 1");
      CHECK(comm == nullptr);
    });
  }
}

TEST_CASE("a wait past the time limit names the ranks that did not come") {
  set("LATEBIND_NCCL_TIMEOUT", " 0.3 ");
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, 3, new_id(), 1) == ncclTimeout);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "waiting for ranks 0, 2 to join");
  std::array<ncclComm_t, 2> comms{};
  ncclCommInitAll(comms.data(), 2, nullptr);
  for (int value = 0; ncclComm_t each : comms) CHECK(sum(value, each) == ncclTimeout);
  CHECK_CONTAINS(ncclGetLastError(nullptr),
                 "rank 0's ncclAllReduce(count 1, int32, sum), waiting for rank 1");
}

TEST_CASE("200 kills at random moments each give every other rank an error, and leave no file") {
  set("TMPDIR", scratch);
  const auto before = our_traces();
  auto& joined = shared<int>();
  auto& killed_at = shared<Clock::time_point>();
  std::mt19937 random(6);
  for (int run = 0; run < 200; ++run) {
    const ncclUniqueId id = new_id();
    const int size = 2 + run % 3;
    const int victim = static_cast<int>(random() % size);
    // One that dies before it has joined is missed only by the time limit.
    const bool is_early = run % 20 == 0;
    set("LATEBIND_NCCL_TIMEOUT", is_early ? "1" : "60");
    joined = 0;
    killed_at = Clock::time_point::max();
    std::vector<pid_t> ranks(size);
    for (int rank = 0; rank < size; ++rank) {
      ranks[rank] = start_process([&] {
        ncclComm_t comm = nullptr;
        ncclResult_t result = ncclCommInitRank(&comm, size, id, rank);
        ++joined;
        if (result == ncclSuccess) result = keep_busy(comm, rank, size, run);
        if (is_early) return void(CHECK((result == ncclTimeout || result == ncclRemoteError)));
        CHECK(result == ncclRemoteError);
        CHECK_CONTAINS(ncclGetLastError(comm), "has died");
        CHECK((Clock::now() > killed_at.load() && Clock::now() - killed_at.load() < 5s));
      });
    }
    while (!is_early && joined < size) std::this_thread::sleep_for(100us);
    std::this_thread::sleep_for(1us * (random() % (is_early ? 500 : 5000)));
    killed_at = Clock::now();
    kill(ranks[victim], SIGKILL);
    for (int rank = 0; rank < size; ++rank) {
      const int status = status_of(ranks[rank]);
      if (rank != victim) REQUIRE_MESSAGE(status == 0, "run ", run, ", rank ", rank);
    }
  }
  CHECK(our_traces() == before);
}

TEST_CASE("a forked child that destroys its copy of a communicator does not end its parent's") {
  on_processes(2, [](int value, ncclComm_t comm) {
    CHECK(status_of(start_process([&] { ncclCommDestroy(comm); })) == 0);
    std::this_thread::sleep_for(value * 100ms);
    CHECK((sum(value, comm) == ncclSuccess && value == 1));
  });
}

TEST_CASE("an error's text outlasts its thread and the next error") {
  new_id();
  const char* text = nullptr;
  std::thread([&] { text = ncclGetErrorString(ncclGroupEnd()); }).join();
  CHECK(ncclGetUniqueId(nullptr) == ncclInvalidArgument);
  CHECK_CONTAINS(text, "has no ncclGroupStart");
}

TEST_CASE("a forked child does not hide its parent's death, and the rest can shrink and go on") {
  on_processes(3, [](int rank, ncclComm_t comm) {
    if (rank == 1) {
      start_process([] { std::this_thread::sleep_for(3s); });
      _exit(0);
    }
    const auto start = Clock::now();
    CHECK(sum(rank, comm) == ncclRemoteError);
    CHECK(Clock::now() - start < 2500ms);
    int dead = 1;
    ncclComm_t rest = nullptr;
    REQUIRE(ncclCommShrink(comm, &dead, 1, &rest, nullptr, NCCL_SHRINK_ABORT) == ncclSuccess);
    CHECK((sum(rank, rest) == ncclSuccess && rank == 2));
  });
}

TEST_CASE("the shared memory has no path, is the user's alone, and does not grow with a message") {
  on_processes(2, [](int, ncclComm_t comm) {
    std::vector<char> bytes(64 << 20, 1);
    ncclAllReduce(bytes.data(), bytes.data(), bytes.size(), ncclChar, ncclSum, comm, nullptr);
    CHECK(bytes.back() == 2);
    int segments = 0;
    for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
      if (!std::filesystem::read_symlink(file).string().starts_with("/memfd:latebind")) continue;
      struct stat status {};
      stat(file.path().c_str(), &status);
      CHECK((status.st_mode % 01000 == 0600 && status.st_nlink == 0 && status.st_size < 2 << 20));
      ++segments;
    }
    CHECK(segments == 1);
  });
}

TEST_CASE("a rank on another machine is told that it needs MPI") {
  const ncclUniqueId id = new_id();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) skip("namespaces are forbidden");
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, 2, id, 1) == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "Across machines this NCCL runs over MPI");
}

TEST_CASE("bad arguments and settings are errors that say why") {
  const auto check_error = [](ncclResult_t result, ncclResult_t expected, const char* text) {
    CHECK(result == expected);
    CHECK_CONTAINS(ncclGetLastError(nullptr), text);
  };
  ncclComm_t stale = nullptr;
  int value = 0;
  on_threads(1, [&](int, ncclComm_t comm) {
    stale = comm;
    check_error(ncclBcast(&value, 1, ncclInt, 1, comm, nullptr), ncclInvalidArgument, "no rank 1");
    check_error(ncclBcast(&value, -1, ncclInt, 0, comm, nullptr), ncclInvalidArgument, "negative");
    check_error(ncclBcast(&value, 1, ncclNumTypes, 0, comm, nullptr), ncclInvalidArgument,
                "datatype");
    check_error(ncclReduce(&value, &value, 1, ncclInt, ncclNumOps, 0, comm, nullptr),
                ncclInvalidArgument, "reduction 5");
    ncclGroupStart();
    ncclBcast(nullptr, 1, ncclInt, 0, comm, nullptr);
    check_error(ncclGroupEnd(), ncclInvalidArgument, "a buffer is null");
    check_error(ncclGroupEnd(), ncclInvalidUsage, "no ncclGroupStart");
    CHECK(sum(value, comm) == ncclSuccess);
    check_error(ncclSignal(0, 0, 0, 0, comm, nullptr), ncclInvalidUsage,
                "built-in NCCL lacks ncclSignal");
  });
  check_error(sum(value, stale), ncclInvalidArgument, "destroyed");
  check_error(ncclCommInitRank(&stale, 1, {}, 0), ncclInvalidArgument, "not from this NCCL");
  set("LATEBIND_NCCL_TIMEOUT", "soon");
  check_error(ncclCommInitAll(&stale, 1, nullptr), ncclInvalidUsage, "LATEBIND_NCCL_TIMEOUT");
  ncclUniqueId id{};
  set("LATEBIND_NCCL_TRANSPORT", "tcp");
  check_error(ncclGetUniqueId(&id), ncclInvalidUsage, "Use auto, shm or mpi");
  set("LATEBIND_NCCL_TRANSPORT", " MPI ");
  set("LATEBIND_MPI", "none");
  check_error(ncclGetUniqueId(&id), ncclInvalidUsage, "must call MPI_Init first");
}
