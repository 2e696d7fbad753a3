// The MPI functions, on two or more ranks. launcher_test.py starts this under each MPI.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <latebind/mpi_table.h>
#include <mpi.h>
#include <array>
#include <iostream>
#include <numeric>
#include <vector>

#include "latebind/latebind.hpp"

namespace {

MPI_Comm const world = MPI_COMM_WORLD;
int rank, size, next, previous;
int required_level, thread_level;

int class_of(int code) {
  int error_class = -1;
  MPI_Error_class(code, &error_class);
  return error_class;
}

int count_of(const MPI_Status& status, MPI_Datatype datatype) {
  int count = -1;
  MPI_Get_count(&status, datatype, &count);
  return count;
}

std::vector<int> each_rank(const auto& value_of) {
  std::vector<int> values(size);
  for (int i = 0; i < size; ++i) values[i] = value_of(i);
  return values;
}

}  // namespace

TEST_CASE("the environment answers in the standard's terms") {
  int answer = -1;
  MPI_Query_thread(&answer);
  CHECK(answer == thread_level);
  CHECK(answer == required_level);
  MPI_Is_thread_main(&answer);
  CHECK(answer == 1);
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  MPI_Get_processor_name(name.data(), &answer);
  CHECK(answer == std::string(name.data()).size());
  const double start = MPI_Wtime();
  CHECK(MPI_Wtick() > 0);
  CHECK(MPI_Wtime() >= start);
  latebind::mpi_table().MPI_Comm_rank(LATEBIND_MPI_COMM_WORLD, &answer);
  CHECK(answer == rank);
}

TEST_CASE("reductions take each type and operation, in place or not") {
  const auto reduce = [](auto value, MPI_Datatype datatype, MPI_Op op) {
    auto result = value;
    MPI_Allreduce(&value, &result, 1, datatype, op, world);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, datatype, op, world);
    CHECK(value == result);
    return result;
  };
  CHECK(reduce(rank + 1, MPI_INT, MPI_SUM) == size * (size + 1) / 2);
  CHECK(reduce(2.0, MPI_DOUBLE, MPI_PROD) == 1 << size);
  CHECK(reduce(static_cast<float>(rank), MPI_FLOAT, MPI_MAX) == size - 1);
  CHECK(reduce(-(1L << 40) - rank, MPI_LONG, MPI_MIN) == -(1L << 40) - (size - 1));
  CHECK(reduce(static_cast<unsigned char>(1 << rank), MPI_UNSIGNED_CHAR, MPI_BOR) ==
        (1 << size) - 1);

  int total = 1;
  MPI_Reduce(rank == 1 ? MPI_IN_PLACE : &total, rank == 1 ? &total : nullptr, 1, MPI_INT, MPI_SUM,
             1, world);
  CHECK(total == (rank == 1 ? size : 1));

  const auto values = each_rank([](int i) { return i + 1; });
  MPI_Reduce_scatter_block(values.data(), &total, 1, MPI_INT, MPI_SUM, world);
  CHECK(total == size * (rank + 1));
  MPI_Reduce_scatter(values.data(), &total, std::vector(size, 1).data(), MPI_INT, MPI_MAX, world);
  CHECK(total == rank + 1);
}

TEST_CASE("collectives move blocks") {
  const auto ranks = each_rank([](int i) { return i; });
  int value = rank;
  MPI_Bcast(&value, 1, MPI_INT, 1, world);
  CHECK(value == 1);

  std::vector<int> blocks(size, rank);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, blocks.data(), 1, MPI_INT, world);
  CHECK(blocks == ranks);

  blocks.assign(size, -1);
  MPI_Gather(&rank, 1, MPI_INT, blocks.data(), 1, MPI_INT, 0, world);
  CHECK(blocks == (rank == 0 ? ranks : std::vector(size, -1)));
  value = 0;
  MPI_Scatter(blocks.data(), 1, MPI_INT, rank == 0 ? MPI_IN_PLACE : &value, 1, MPI_INT, 0, world);
  CHECK(value == rank);

  const auto sent = each_rank([](int to) { return 10 * rank + to; });
  const auto expected = each_rank([](int from) { return 10 * from + rank; });
  MPI_Alltoall(sent.data(), 1, MPI_INT, blocks.data(), 1, MPI_INT, world);
  CHECK(blocks == expected);
  blocks.assign(size, -1);
  const std::vector ones(size, 1);
  MPI_Alltoallv(sent.data(), ones.data(), ranks.data(), MPI_INT, blocks.data(), ones.data(),
                ranks.data(), MPI_INT, world);
  CHECK(blocks == expected);
}

TEST_CASE("wildcards match, and the status says what came") {
  const std::array<short, 3> sent{1, 2, 3};
  std::array<short, 8> received{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(sent.data(), 3, MPI_SHORT, next, 40 + rank, world, &request);

  MPI_Status status{};
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
  CHECK(count_of(status, MPI_SHORT) == 3);
  int flag = 0;
  MPI_Iprobe(previous, MPI_ANY_TAG, world, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 1);

  status = {};
  MPI_Recv(received.data(), 8, MPI_SHORT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
  CHECK(status.MPI_SOURCE == previous);
  CHECK(status.MPI_TAG == 40 + previous);
  CHECK(count_of(status, MPI_BYTE) == 6);
  CHECK(count_of(status, MPI_INT) == MPI_UNDEFINED);
  CHECK(received[2] == 3);

  for (flag = 0; flag == 0;) MPI_Test(&request, &flag, &status);
  CHECK(request == MPI_REQUEST_NULL);
  CHECK(status.MPI_ERROR == MPI_SUCCESS);
  MPI_Barrier(world);
}

TEST_CASE("MPI_PROC_NULL and null requests give the standard's empty statuses") {
  int value = 0;
  MPI_Status status{};
  CHECK(MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world) == MPI_SUCCESS);
  MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, &value, 1, MPI_INT, MPI_PROC_NULL, 0, world,
               &status);
  CHECK((status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Wait(&request, &status);
  CHECK((status.MPI_SOURCE == MPI_ANY_SOURCE && count_of(status, MPI_INT) == 0));
}

TEST_CASE("arrays of requests and statuses keep their order") {
  constexpr int count = 50;
  std::vector<int> sent(count);
  std::iota(sent.begin(), sent.end(), 100);
  std::vector<int> received(count);
  std::vector<MPI_Request> requests(2 * count + 1, MPI_REQUEST_NULL);
  for (int i = 0; i < count; ++i) {
    MPI_Irecv(&received[i], 1, MPI_INT, previous, i, world, &requests[i]);
    MPI_Isend(&sent[i], 1, MPI_INT, next, i, world, &requests[count + 1 + i]);
  }
  int first = -1;
  MPI_Waitany(count, requests.data(), &first, MPI_STATUS_IGNORE);
  CHECK(requests[first] == MPI_REQUEST_NULL);

  std::vector<MPI_Status> statuses(requests.size());
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), statuses.data());
  CHECK(received == sent);
  CHECK(requests == std::vector(requests.size(), MPI_REQUEST_NULL));
  for (int i = 0; i < count; ++i) {
    CHECK(statuses[i].MPI_TAG == (i == first ? MPI_ANY_TAG : i));
    CHECK(count_of(statuses[i], MPI_INT) == (i == first ? 0 : 1));
  }
  CHECK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE) == MPI_SUCCESS);
}

TEST_CASE("a receive can be cancelled") {
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_Irecv(&value, 1, MPI_INT, previous, 999, world, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &value);
  CHECK(value == 1);
}

TEST_CASE("communicators and groups are made, compared and freed") {
  MPI_Comm comm = MPI_COMM_NULL;
  int answer = -1;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_compare(world, comm, &answer);
  CHECK(answer == MPI_CONGRUENT);
  MPI_Comm_free(&comm);
  CHECK(comm == MPI_COMM_NULL);

  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &comm);
  MPI_Comm_rank(comm, &answer);
  CHECK(answer == size - 1 - rank);
  MPI_Comm_free(&comm);
  comm = world;
  MPI_Comm_split(world, MPI_UNDEFINED, 0, &comm);
  CHECK(comm == MPI_COMM_NULL);

  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  const int one = 1;
  MPI_Comm_group(world, &all);
  MPI_Group_incl(all, 0, &one, &some);
  CHECK(some == MPI_GROUP_EMPTY);
  MPI_Group_excl(all, 1, &one, &some);
  MPI_Group_size(some, &answer);
  CHECK(answer == size - 1);
  MPI_Group_rank(some, &answer);
  CHECK((answer == MPI_UNDEFINED) == (rank == 1));
  MPI_Comm_create(world, some, &comm);
  CHECK((comm == MPI_COMM_NULL) == (rank == 1));
  if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  CHECK(all == MPI_GROUP_NULL);
}

TEST_CASE("derived datatypes describe strided data") {
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Datatype packed = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
  MPI_Type_contiguous(2, MPI_INT, &packed);
  MPI_Type_commit(&strided);
  MPI_Type_commit(&packed);
  int bytes = 0;
  MPI_Type_size(strided, &bytes);
  CHECK(bytes == 2 * sizeof(int));
  const std::array sent{rank, -1, 7};
  std::array received{0, 0};
  MPI_Sendrecv(sent.data(), 1, strided, next, 0, received.data(), 1, packed, previous, 0, world,
               MPI_STATUS_IGNORE);
  CHECK(received == std::array{previous, 7});
  MPI_Type_free(&strided);
  MPI_Type_free(&packed);
  CHECK(packed == MPI_DATATYPE_NULL);
}

TEST_CASE("errors come back in the standard's classes, with the provider's text") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::array<int, 2> values{};
  CHECK(class_of(MPI_Bcast(values.data(), 1, MPI_INT, size, comm)) == MPI_ERR_ROOT);
  // These mean nothing in the standard ABI, but are wildcards to one of the families.
  CHECK(class_of(MPI_Recv(values.data(), 1, MPI_INT, -2, 0, comm, MPI_STATUS_IGNORE)) ==
        MPI_ERR_RANK);
  const int code = MPI_Recv(values.data(), 1, MPI_INT, 0, -1, comm, MPI_STATUS_IGNORE);
  CHECK(class_of(code) == MPI_ERR_TAG);
  CHECK(code <= MPI_ERR_LASTCODE);
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  CHECK(std::string(text.data(), length).find("nvalid tag") != std::string::npos);

  MPI_Comm_free(&comm);
}

TEST_CASE("a failed request's error is in its status") {
  // With threads enabled, Open MPI 4.1 itself hangs in MPI_Waitall on a request that has failed.
  if (thread_level != MPI_THREAD_SINGLE) return;
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  MPI_Irecv(&value, 1, MPI_INT, previous, 0, world, &request);
  MPI_Send(std::array{1, 2}.data(), 2, MPI_INT, next, 0, world);
  CHECK(class_of(MPI_Waitall(1, &request, &status)) == MPI_ERR_IN_STATUS);
  CHECK(class_of(status.MPI_ERROR) == MPI_ERR_TRUNCATE);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
}

namespace {

int exchange_with_isendrecv(MPI_Comm comm, int* received) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code =
      MPI_Isendrecv(&rank, 1, MPI_INT, next, 0, received, 1, MPI_INT, previous, 0, comm, &request);
  return code == MPI_SUCCESS ? MPI_Wait(&request, MPI_STATUS_IGNORE) : code;
}

}  // namespace

TEST_CASE("a function works, or is refused through the communicator's error handler") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int received = -1;
  const bool has_it = latebind::mpi().has_function("MPI_Isendrecv");
  CHECK(exchange_with_isendrecv(comm, &received) ==
        (has_it ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION));
  CHECK(received == (has_it ? previous : -1));
  MPI_Comm_free(&comm);
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "single";
  required_level = mode == "serialized" ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE;
  if (MPI_Init_thread(&argc, &argv, required_level, &thread_level) != MPI_SUCCESS) return 1;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;

  int result = 0;
  if (mode == "abort") MPI_Abort(world, 42);
  if (mode == "isendrecv") {
    exchange_with_isendrecv(world, &result);
    std::cout << "survived\n";
  }
  // Only rank 0 prints on success, or the launcher would interleave the ranks' lines.
  doctest::Context context;
  context.setOption("minimal", true);
  if (mode == "single" || mode == "serialized") result = context.run();
  if (rank == 0) std::cout << size << " ranks on " << latebind::mpi().report().summary << '\n';
  MPI_Finalize();
  return result;
}
