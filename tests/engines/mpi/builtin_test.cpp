// What is particular to the single-rank MPI. The tests in apis/mpi/ranks run on it too.
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "support/checks.hpp"

using latebind::mpi;

namespace {

MPI_Comm const world = MPI_COMM_WORLD;

void start(int level = MPI_THREAD_SINGLE) {
  set("LATEBIND_MPI", "builtin");
  REQUIRE(MPI_Init_thread(nullptr, nullptr, level, &level) == MPI_SUCCESS);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

std::string text_of(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

}  // namespace

TEST_CASE("with no launcher and no MPI, a program runs as one rank and is warned once") {
  enter_empty_root();
  const std::string output = afresh([] {
    REQUIRE(MPI_Init(nullptr, nullptr) == MPI_SUCCESS);
    const double part = 2.5;
    double total = 0;
    MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, world);
    CHECK(total == part);
    CHECK(mpi().provider() == "builtin");
    CHECK(MPI_Finalize() == MPI_SUCCESS);
  });
  CHECK_CONTAINS(output, "[warning]");
  CHECK(output.find("[warning]") == output.rfind("[warning]"));
}

TEST_CASE("a call that nothing could ever complete is an error, and leaves nothing queued") {
  start();
  int value = 7;
  MPI_Status status{};
  CHECK(MPI_Ssend(&value, 1, MPI_INT, 0, 0, world) == MPI_ERR_OTHER);
  CHECK(MPI_Probe(0, 0, world, &status) == MPI_ERR_OTHER);
  CHECK_CONTAINS(text_of(MPI_Recv(&value, 1, MPI_INT, 0, 0, world, &status)), "wait for ever");

  MPI_Request request = MPI_REQUEST_NULL;
  int received = 0;
  MPI_Irecv(&received, 1, MPI_INT, 0, 0, world, &request);
  CHECK(MPI_Wait(&request, &status) == MPI_ERR_OTHER);
  MPI_Send(&value, 1, MPI_INT, 0, 0, world);
  CHECK(MPI_Wait(&request, &status) == MPI_SUCCESS);
  CHECK(received == 7);
}

TEST_CASE("threads wait for each other's messages, which keep their order") {
  start(MPI_THREAD_MULTIPLE);
  constexpr int rounds = 2000;
  std::thread echo([] {
    for (int i = 0, value = 0; i < rounds; ++i) {
      MPI_Probe(0, 1, world, MPI_STATUS_IGNORE);
      MPI_Recv(&value, 1, MPI_INT, 0, 1, world, MPI_STATUS_IGNORE);
      MPI_Send(&value, 1, MPI_INT, 0, 2, world);
    }
  });
  for (int i = 0; i < rounds; ++i) MPI_Ssend(&i, 1, MPI_INT, 0, 1, world);
  int misplaced = 0;
  for (int i = 0, value = -1; i < rounds; ++i) {
    MPI_Recv(&value, 1, MPI_INT, 0, 2, world, MPI_STATUS_IGNORE);
    misplaced += value != i;
  }
  echo.join();
  CHECK(misplaced == 0);
}

TEST_CASE("a child can call MPI, whatever other threads were doing when it was forked") {
  start(MPI_THREAD_MULTIPLE);
  const auto use_every_lock = [] {
    int value = 7;
    int received = 0;
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create_c([](void*, void*, MPI_Count*, MPI_Datatype*) {}, 1, &op);
    const bool is_same = MPI_Op_fromint(MPI_Op_toint(op)) == op;
    MPI_Op_free(&op);
    MPI_Sendrecv(&value, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    return is_same && received == 7;
  };
  REQUIRE(use_every_lock());
  std::atomic<bool> is_over = false;
  std::thread sleeper([] { MPI_Recv(nullptr, 0, MPI_INT, 0, 1, world, MPI_STATUS_IGNORE); });
  std::thread worker([&] {
    while (!is_over) use_every_lock();
  });
  int status = 0;
  for (int i = 0; i < 100 && status == 0; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(use_every_lock() ? 0 : 1);
    }
    waitpid(child, &status, 0);
  }
  is_over = true;
  MPI_Send(nullptr, 0, MPI_INT, 0, 1, world);
  worker.join();
  sleeper.join();
  CHECK(status == 0);
}

TEST_CASE("a send that is over leaves its buffer to the program") {
  start();
  int value = 1;
  int flag = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Send(&value, 1, MPI_INT, 0, 0, world);
  MPI_Isend(&++value, 1, MPI_INT, 0, 0, world, &request);
  MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
  ++value;
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Ibsend(&value, 1, MPI_INT, 0, 0, world, &request);
  MPI_Request_free(&request);
  MPI_Send_init(&value, 1, MPI_INT, 0, 0, world, &request);
  for (value = 4; value <= 5; ++value) {
    MPI_Start(&request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&request);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, world, MPI_STATUS_IGNORE);
  CHECK(value == 1);
  std::array<int, 5> rest{};
  for (int& each : rest) MPI_Recv(&each, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
  CHECK(rest == std::array{2, 3, 4, 5, 6});
}

TEST_CASE("the earliest match wins, with and without MPI_ANY_TAG") {
  start();
  const std::array wanted{5, MPI_ANY_TAG, 5, 3};
  const std::array tags{5, 5, 3, 5};
  const std::array values{0, 1, 2, 3};
  for (const bool sends_first : {false, true}) {
    std::array<int, 4> received{};
    std::array<MPI_Request, 4> requests{};
    const auto send_all = [&] {
      for (int i = 0; i < 4; ++i) MPI_Send(&values[i], 1, MPI_INT, 0, tags[i], world);
    };
    if (sends_first) send_all();
    for (int i = 0; i < 4; ++i)
      MPI_Irecv(&received[i], 1, MPI_INT, 0, wanted[i], world, &requests[i]);
    if (!sends_first) send_all();
    CHECK(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK(received == std::array{0, 1, 3, 2});
  }
}

TEST_CASE("a message stays in its communicator") {
  start();
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(world, &copy);
  int flag = 1;
  MPI_Send(&flag, 1, MPI_INT, 0, 0, copy);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 0);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 1);
}

TEST_CASE("a short message fills part of a struct, and its elements are counted") {
  start();
  struct Record {
    double weight;
    char kind;
  };
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> offsets{0, offsetof(Record, kind)};
  const std::array members{MPI_DOUBLE, MPI_CHAR};
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), offsets.data(), members.data(), &record);
  MPI_Type_commit(&record);
  const std::array<Record, 2> sent{{{1.5, 'a'}, {2.5, 'b'}}};
  std::array<char, 18> packed{};
  int count = 0;
  MPI_Pack(sent.data(), 2, record, packed.data(), 18, &count, world);

  std::array<Record, 2> received{};
  MPI_Status status{};
  MPI_Sendrecv(packed.data(), 17, MPI_PACKED, 0, 0, received.data(), 2, record, 0, 0, world,
               &status);
  CHECK((received[0].kind == 'a' && received[1].weight == 2.5 && received[1].kind == 0));
  MPI_Get_elements(&status, record, &count);
  CHECK(count == 3);
  MPI_Get_count(&status, record, &count);
  CHECK(count == MPI_UNDEFINED);
}

TEST_CASE("bad arguments are errors, never crashes") {
  start();
  int value = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1 << 30, MPI_INT, &type);
  CHECK(MPI_Bcast(&value, 0, type, 0, world) == MPI_ERR_TYPE);
  MPI_Datatype huge = MPI_DATATYPE_NULL;
  CHECK(MPI_Type_vector(1 << 30, 1 << 30, 1, type, &huge) == MPI_ERR_COUNT);
  MPI_Datatype const freed = type;
  MPI_Type_free(&type);
  CHECK(MPI_Type_size(freed, &value) == MPI_ERR_TYPE);
  CHECK(MPI_Comm_rank(reinterpret_cast<MPI_Comm>(&value), &value) == MPI_ERR_COMM);
  CHECK(MPI_Comm_rank(world, nullptr) == MPI_ERR_ARG);
  CHECK(MPI_Send(nullptr, 1, MPI_INT, 0, 0, world) == MPI_ERR_BUFFER);
  CHECK(MPI_Send(&value, 1, MPI_INT, 1, 0, world) == MPI_ERR_RANK);
  CHECK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, world) == MPI_ERR_OP);
  CHECK(MPI_Allgather(&value, 4, MPI_BYTE, &value, 2, MPI_BYTE, world) == MPI_ERR_TRUNCATE);
  CHECK(MPI_Init(nullptr, nullptr) == MPI_ERR_OTHER);
}

TEST_CASE("what it lacks is unsupported, and fatal under the default handler") {
  start();
  MPI_Win window = MPI_WIN_NULL;
  const auto create = [&] { return MPI_Win_create_dynamic(MPI_INFO_NULL, world, &window); };
  const Ending ending = in_child([&] {
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    create();
  });
  CHECK(ending.signal == SIGABRT);
  CHECK_CONTAINS(ending.error_output, "MPI_Win_create_dynamic");
  CHECK(create() == MPI_ERR_UNSUPPORTED_OPERATION);
  CHECK_FALSE(mpi().has_function("MPI_Win_create_dynamic"));
}

TEST_CASE("a call before MPI_Init is fatal, and says so") {
  set("LATEBIND_MPI", "builtin");
  const Ending ending = in_child([] { MPI_Barrier(world); });
  CHECK(ending.signal == SIGABRT);
  CHECK_CONTAINS(ending.error_output, "MPI_Barrier in the built-in MPI: MPI_Init has not been");
}

TEST_CASE("MPI_Finalize deletes MPI_COMM_SELF's attributes, latest first, while MPI still runs") {
  start();
  static std::vector<int> deleted;
  const auto on_delete = [](MPI_Comm comm, int key, void*, void*) {
    deleted.push_back(key);
    return MPI_Barrier(comm);
  };
  std::array<int, 2> keys{};
  for (int& key : keys) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }
  CHECK(MPI_Finalize() == MPI_SUCCESS);
  CHECK(deleted == std::vector{keys[1], keys[0]});
}
