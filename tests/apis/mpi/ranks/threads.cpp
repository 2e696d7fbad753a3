// Several threads in MPI at once.
#include <latch>
#include <thread>

#include "ranks.hpp"

using namespace ranks;

namespace {

constexpr int thread_count = 4;

// At lower thread levels, the main thread takes each turn itself.
void in_each_thread(void (*work)(int)) {
  std::latch start(thread_count);
  std::vector<std::jthread> threads;
  for (int id = 0; id < thread_count; ++id) {
    if (thread_level != MPI_THREAD_MULTIPLE) {
      work(id);
      continue;
    }
    threads.emplace_back([&start, work, id] {
      int is_main = -1;
      MPI_Is_thread_main(&is_main);
      CHECK(is_main == 0);
      start.arrive_and_wait();
      work(id);
    });
  }
}

template <int amount>
void add(void*, void* in_out, int*, MPI_Datatype*) {
  *static_cast<int*>(in_out) += amount;
}

}  // namespace

TEST_CASE("threads send and receive at once") {
  in_each_thread([](int id) {
    constexpr int count = 100;
    const Ints sent(count, 10 * rank + id);
    Ints received(count, -1);
    std::vector<MPI_Request> requests(2 * count);
    std::vector<MPI_Status> statuses(2 * count);
    for (int i = 0; i < count; ++i) {
      MPI_Irecv(&received[i], 1, MPI_INT, MPI_ANY_SOURCE, 500 + id, world, &requests[i]);
      MPI_Isend(&sent[i], 1, MPI_INT, next, 500 + id, world, &requests[count + i]);
    }
    MPI_Waitall(2 * count, requests.data(), statuses.data());
    CHECK(received == Ints(count, 10 * previous + id));
    CHECK(statuses[count - 1].MPI_TAG == 500 + id);
  });
}

TEST_CASE("threads make callbacks and raise errors at once, and each gets its own") {
  static std::array<MPI_Comm, thread_count> comms;
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_SELF, &comm);
  in_each_thread([](int id) {
    const auto count_deletion = [](MPI_Comm, int, void*, void* state) -> int {
      ++*static_cast<int*>(state);
      return MPI_SUCCESS;
    };
    constexpr int rounds = 200;
    MPI_Comm const comm = comms[id];
    int sum = 0;
    int deletions = 0;
    for (int round = 0; round < rounds; ++round) {
      MPI_Op op = MPI_OP_NULL;
      MPI_Op_create(std::array{add<0>, add<1>, add<2>, add<3>}[id], 1, &op);
      MPI_Reduce_local(&round, &sum, 1, MPI_INT, op);
      MPI_Op_free(&op);

      int key = MPI_KEYVAL_INVALID;
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, &deletions);
      MPI_Comm_set_attr(comm, key, nullptr);
      MPI_Comm_delete_attr(comm, key);
      MPI_Comm_free_keyval(&key);

      watch(comm);
      const Raised raised;
      MPI_Comm_call_errhandler(comm, MPI_ERR_COUNT + id);
      CHECK((raised.object == comm && raised.code == MPI_ERR_COUNT + id));
    }
    CHECK(sum == rounds * id);
    CHECK(deletions == rounds);
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}
