// Completion, and persistent, partitioned and generalised requests.
#include <algorithm>
#include <numeric>
#include <thread>

#include "ranks.hpp"

using namespace ranks;

namespace {

// Receives tagged with their index, a null request, and then the sends.
struct Exchange {
  explicit Exchange(int messages) : count(messages), total(2 * count + 1) {
    std::iota(sent.begin(), sent.end(), 100);
    for (int i = 0; i < count; ++i) {
      MPI_Irecv(&received[i], 1, MPI_INT, previous, i, world, &requests[i]);
      MPI_Isend(&sent[i], 1, MPI_INT, next, i, world, &requests[count + 1 + i]);
    }
  }

  void check(int index, const MPI_Status& status) const {
    CHECK(requests.at(index) == MPI_REQUEST_NULL);
    if (index >= count) return;
    CHECK((status.MPI_SOURCE == previous && status.MPI_TAG == index));
    CHECK(count_of(status, MPI_INT) == 1);
  }

  void check_finished() const {
    CHECK(received == sent);
    CHECK(requests == std::vector(total, MPI_REQUEST_NULL));
  }

  int count, total;
  Ints sent = Ints(count), received = Ints(count), indices = Ints(total);
  std::vector<MPI_Request> requests = std::vector(total, MPI_REQUEST_NULL);
  std::vector<MPI_Status> statuses = std::vector<MPI_Status>(total);
};

// A translator keeps short arrays on the stack and long ones elsewhere.
constexpr std::array lengths{2, 150};

struct Task {
  int result = MPI_SUCCESS;
  int frees = 0;
  int cancels = 0;
};

MPI_Request start(Task& task) {
  const auto query = [](void* state, MPI_Status* status) {
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = 17;
    MPI_Status_set_elements(status, MPI_INT, 3);
    MPI_Status_set_cancelled(status, static_cast<Task*>(state)->cancels);
    return status->MPI_ERROR = static_cast<Task*>(state)->result;
  };
  const auto release = [](void* state) -> int {
    ++static_cast<Task*>(state)->frees;
    return MPI_SUCCESS;
  };
  const auto cancel = [](void* state, int is_complete) -> int {
    CHECK(is_complete == 0);
    ++static_cast<Task*>(state)->cancels;
    return MPI_SUCCESS;
  };
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Grequest_start(query, release, cancel, &task, &request);
  return request;
}

}  // namespace

TEST_CASE("completing all requests keeps the order of their statuses") {
  for (const int length : lengths) {
    Exchange waited(length);
    MPI_Waitall(waited.total, waited.requests.data(), waited.statuses.data());
    Exchange tested(length);
    for (int flag = 0; flag == 0;) {
      MPI_Testall(tested.total, tested.requests.data(), &flag, tested.statuses.data());
    }
    for (const Exchange* exchange : {&waited, &tested}) {
      exchange->check_finished();
      for (int i = 0; i < length; ++i) exchange->check(i, exchange->statuses[i]);
      CHECK(exchange->statuses[length].MPI_SOURCE == MPI_ANY_SOURCE);
      CHECK(exchange->statuses[length].MPI_TAG == MPI_ANY_TAG);
    }
  }
}

TEST_CASE("completing some requests pairs each index with its status") {
  for (const int length : lengths) {
    for (const auto complete : {MPI_Waitsome, MPI_Testsome}) {
      Exchange exchange(length);
      int completed = 0;
      for (int done = 0; done != MPI_UNDEFINED;) {
        completed += done;
        complete(exchange.total, exchange.requests.data(), &done, exchange.indices.data(),
                 exchange.statuses.data());
        for (int i = 0; i < done; ++i) exchange.check(exchange.indices[i], exchange.statuses[i]);
      }
      CHECK(completed == 2 * length);
      exchange.check_finished();
    }
  }
}

TEST_CASE("completing any request gives one at a time, and then MPI_UNDEFINED") {
  for (const int length : lengths) {
    Exchange exchange(length);
    int index = -1;
    MPI_Status status{};
    for (int i = 0; i < length; ++i) {
      MPI_Waitany(exchange.total, exchange.requests.data(), &index, &status);
      exchange.check(index, status);
      for (int flag = 0; flag == 0;) {
        MPI_Testany(exchange.total, exchange.requests.data(), &index, &flag, &status);
      }
      exchange.check(index, status);
    }
    exchange.check_finished();
    MPI_Waitany(exchange.total, exchange.requests.data(), &index, MPI_STATUS_IGNORE);
    CHECK(index == MPI_UNDEFINED);
  }
}

TEST_CASE("a request's status can be read without freeing it") {
  Exchange exchange(2);
  const auto before = exchange.requests;
  auto& statuses = exchange.statuses;
  int flag = 0;
  while (flag == 0) MPI_Request_get_status(before[1], &flag, statuses.data());
  CHECK(statuses[0].MPI_TAG == 1);
  if (SERVED(no_object, MPI_Request_get_status_all, 2, exchange.requests.data(), &flag,
             statuses.data())) {
    CHECK((flag == 1 && statuses[0].MPI_TAG == 0 && statuses[1].MPI_SOURCE == previous));
  }
  if (has("MPI_Request_get_status_any")) {
    int answer = -1;
    MPI_Request_get_status_any(2, &exchange.requests[1], &answer, &flag, statuses.data());
    CHECK((answer == 0 && statuses[0].MPI_TAG == 1));
    MPI_Request_get_status_some(3, exchange.requests.data(), &answer, exchange.indices.data(),
                                statuses.data());
    CHECK((answer == 2 && statuses[1].MPI_TAG == exchange.indices[1]));
  }
  CHECK(exchange.requests == before);
  MPI_Waitall(exchange.total, exchange.requests.data(), MPI_STATUSES_IGNORE);
  exchange.check_finished();
}

TEST_CASE("a null request gives the standard's empty status") {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_Wait(&request, &status);
  CHECK((status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG));
  CHECK(count_of(status, MPI_INT) == 0);
}

TEST_CASE("a receive stays pending until it is cancelled") {
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_Irecv(&value, 1, MPI_INT, previous, 999, world, &request);
  int flag = 1;
  MPI_Testall(1, &request, &flag, &status);
  CHECK((flag == 0 && request != MPI_REQUEST_NULL));
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  CHECK(flag == 1);
}

TEST_CASE("persistent requests outlive their completion") {
  std::array<MPI_Request, 4> requests{};
  std::array<MPI_Status, 4> statuses{};
  int sent = 0;
  Ints received(2);
  MPI_Recv_init(received.data(), 1, MPI_INT, MPI_ANY_SOURCE, 300, world, requests.data());
  MPI_Recv_init_c(&received[1], 1, MPI_INT, previous, 301, world, &requests[1]);
  MPI_Send_init(&sent, 1, MPI_INT, next, 300, world, &requests[2]);
  MPI_Ssend_init_c(&sent, 1, MPI_INT, next, 301, world, &requests[3]);
  for (int round = 0; round < 2; ++round) {
    sent = 10 * round + rank;
    MPI_Startall(4, requests.data());
    MPI_Waitall(4, requests.data(), statuses.data());
    CHECK(received == Ints(2, 10 * round + previous));
    CHECK((statuses[0].MPI_SOURCE == previous && statuses[1].MPI_TAG == 301));
  }
  for (MPI_Request& request : requests) {
    MPI_Wait(&request, statuses.data());
    CHECK(statuses[0].MPI_TAG == MPI_ANY_TAG);
    REQUIRE(request != MPI_REQUEST_NULL);
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
  }
}

TEST_CASE("a buffered send that is restarted while in flight stays the same send") {
  const Ints sent(100'000, 3);
  std::vector<char> buffer(4 * (sizeof(int) * sent.size() + MPI_BSEND_OVERHEAD));
  MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size()));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Bsend_init(sent.data(), 100'000, MPI_INT, next, 60, world, &request);
  const auto send = [&] {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  const auto receive = [&] {
    MPI_Status status{};
    MPI_Recv(Ints(sent).data(), 100'000, MPI_INT, previous, MPI_ANY_TAG, world, &status);
    CHECK((status.MPI_TAG == 60 && count_of(status, MPI_INT) == 100'000));
  };
  send(), send(), MPI_Barrier(world), receive(), receive(), MPI_Barrier(world);
  // These take the place of any request that the provider has freed.
  std::array<MPI_Request, 8> others{};
  for (MPI_Request& other : others) MPI_Send_init(&rank, 1, MPI_INT, next, 99, world, &other);
  send(), receive();
  for (MPI_Request& other : others) MPI_Request_free(&other);
  MPI_Request_free(&request);
  void* detached = nullptr;
  int bytes = 0;
  MPI_Buffer_detach(&detached, &bytes);
}

TEST_CASE("another thread can read the array of requests that a wait is given") {
  if (thread_level != MPI_THREAD_MULTIPLE) return;
  std::vector<Task> tasks(200);
  std::vector<MPI_Request> requests(tasks.size());
  std::ranges::transform(tasks, requests.begin(), start);
  const std::jthread worker([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    for (MPI_Request const request : requests) MPI_Grequest_complete(request);
  });
  MPI_Waitall(200, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(std::ranges::count(tasks, 1, &Task::frees) == 200);
}

TEST_CASE("a partitioned message arrives once every part is ready") {
  const Ints sent{rank, 1, 2, 3};
  Ints received(4, -1);
  std::array<MPI_Request, 2> requests{};
  auto& [send, receive] = requests;
  if (!SERVED(world, MPI_Psend_init, sent.data(), 4, 1, MPI_INT, next, 5, world, MPI_INFO_NULL,
              &send)) {
    return;
  }
  MPI_Precv_init(received.data(), 4, 1, MPI_INT, previous, 5, world, MPI_INFO_NULL, &receive);
  MPI_Startall(2, requests.data());
  MPI_Pready(0, send);
  MPI_Pready_range(1, 2, send);
  MPI_Pready_list(1, std::array{3}.data(), send);
  for (int has_arrived = 0; has_arrived == 0;) MPI_Parrived(receive, 0, &has_arrived);
  CHECK(received[0] == previous);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(received == Ints{previous, 1, 2, 3});
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_CASE("a generalised request calls back with its state, and its status comes out") {
  Task task;
  MPI_Request request = start(task);
  int flag = 1;
  MPI_Status status{};
  MPI_Test(&request, &flag, &status);
  CHECK(flag == 0);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  CHECK((request == MPI_REQUEST_NULL && task.frees == 1 && task.cancels == 1));
  CHECK((status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 17));
  CHECK(count_of(status, MPI_INT) == 3);
  MPI_Test_cancelled(&status, &flag);
  CHECK(flag == 1);
}

TEST_CASE("a generalised request's error comes out of the wait") {
  Task task{.result = MPI_ERR_RMA_RANGE};
  MPI_Request request = start(task);
  MPI_Grequest_complete(request);
  CHECK(ERROR_ON(no_object, MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_RMA_RANGE);
}
