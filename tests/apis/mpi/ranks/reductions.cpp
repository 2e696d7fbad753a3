// Reductions, with predefined and user operations.
#include "ranks.hpp"

using namespace ranks;

namespace {

template <class Value>
Value reduced(Value value, MPI_Datatype datatype, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, datatype, op, world);
  return value;
}

MPI_Datatype expected_datatype;

// Writes one number's digits after the other's: associative, but not commutative.
template <class Count>
void join_digits(void* in, void* in_out, Count* count, MPI_Datatype* datatype) {
  CHECK(*datatype == expected_datatype);
  for (Count i = 0; i < *count; ++i) {
    int& right = static_cast<int*>(in_out)[i];
    right = std::stoi(std::to_string(static_cast<int*>(in)[i]) + std::to_string(right));
  }
}

template <int factor>
void add_multiple(void* in, void* in_out, int*, MPI_Datatype*) {
  *static_cast<int*>(in_out) += factor * *static_cast<int*>(in);
}

int digits_of_all_ranks() { return std::stoi(std::string("1234").substr(0, size)); }

}  // namespace

TEST_CASE("each predefined operation does what its name says") {
  const auto combine = [](int left, int right, MPI_Op op) {
    MPI_Reduce_local(&left, &right, 1, MPI_INT, op);
    return right;
  };
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                       MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  Ints results;
  for (MPI_Op const op : ops) results.push_back(combine(12, 10, op));
  CHECK(results == Ints{22, 120, 10, 12, 8, 14, 6, 1, 1, 0});
  CHECK((combine(0, 3, MPI_LAND) == 0 && combine(0, 3, MPI_LOR) == 1));

  struct Located {
    double value;
    int where;
  };
  CHECK(reduced(Located{-1.0 * rank, rank}, MPI_DOUBLE_INT, MPI_MINLOC).where == last);
  CHECK(reduced(std::array{-rank, rank}, MPI_2INT, MPI_MAXLOC)[1] == 0);
}

TEST_CASE("reductions tell apart datatypes of one size") {
  CHECK(reduced(2.0, MPI_DOUBLE, MPI_PROD) == 1 << size);
  CHECK(reduced(-static_cast<float>(rank), MPI_FLOAT, MPI_MIN) == -last);
  CHECK(reduced(-(1L << 40) - rank, MPI_LONG, MPI_MIN) == -(1L << 40) - last);
  CHECK(reduced(rank == 0 ? ~0U : 1U, MPI_UNSIGNED, MPI_SUM) == ~0U + last);
}

TEST_CASE("each reduction works in each form") {
  const int mine = rank + 1;
  const int total = size * (size + 1) / 2;
  Ints one{mine};
  CHECK_FORMS(MPI_Allreduce, MPI_Iallreduce, world, one, {total}, MPI_IN_PLACE, one.data(), 1,
              MPI_INT, MPI_SUM);
  CHECK_FORMS(MPI_Reduce, MPI_Ireduce, world, one, {rank == 0 ? total : mine},
              rank == 0 ? MPI_IN_PLACE : &mine, one.data(), 1, MPI_INT, MPI_SUM, 0);
  CHECK_FORMS(MPI_Scan, MPI_Iscan, world, one, {mine * (mine + 1) / 2}, &mine, one.data(), 1,
              MPI_INT, MPI_SUM);
  // Rank 0's result is undefined.
  int ignored = 0;
  CHECK_FORMS(MPI_Exscan, MPI_Iexscan, world, one, {rank == 0 ? mine : rank}, &mine,
              rank == 0 ? &ignored : one.data(), 1, MPI_INT, MPI_MAX);

  const Ints values = each_rank([](int i) { return 10 + i; });
  const Counts ones(Ints(size, 1));
  CHECK_FORMS(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, world, one, {size * (10 + rank)},
              values.data(), one.data(), 1, MPI_INT, MPI_SUM);
  CHECK_FORMS(MPI_Reduce_scatter, MPI_Ireduce_scatter, world, one, {10 + rank}, values.data(),
              one.data(), ones, MPI_INT, MPI_MAX);
}

TEST_CASE("a user operation sees the caller's datatype, and keeps the ranks' order") {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(join_digits<int>, 0, &op);
  int commutes = -1;
  MPI_Op_commutative(op, &commutes);
  CHECK(commutes == 0);
  expected_datatype = MPI_INT;
  CHECK(reduced(rank + 1, MPI_INT, op) == digits_of_all_ranks());
  MPI_Type_contiguous(1, MPI_INT, &expected_datatype);
  MPI_Type_commit(&expected_datatype);
  CHECK(reduced(rank + 1, expected_datatype, op) == digits_of_all_ranks());
  MPI_Type_free(&expected_datatype);
  MPI_Op_free(&op);
  CHECK(op == MPI_OP_NULL);
}

TEST_CASE("a user operation can take a large count") {
  MPI_Op op = MPI_OP_NULL;
  if (!SERVED(no_object, MPI_Op_create_c, join_digits<MPI_Count>, 0, &op)) return;
  expected_datatype = MPI_INT;
  Ints right{3, 4};
  MPI_Reduce_local_c(Ints{1, 2}.data(), right.data(), 2, MPI_INT, op);
  CHECK(right == Ints{13, 24});
  MPI_Op_free(&op);
}

TEST_CASE("a freed operation still serves a pending reduction") {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_multiple<1>, 1, &op);
  int value = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, world, &request);
  MPI_Op_free(&op);
  MPI_Op_create(add_multiple<100>, 1, &op);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(value == size);
  MPI_Op_free(&op);
}

TEST_CASE("many operations at once each call their own function") {
  const std::array functions{add_multiple<1>, add_multiple<2>, add_multiple<3>};
  std::vector<MPI_Op> ops(2000);
  for (size_t i = 0; i < ops.size(); ++i) MPI_Op_create(functions[i % 3], 1, &ops[i]);
  for (size_t i = 0; i < ops.size(); ++i) {
    const int one = 1;
    int result = 0;
    MPI_Reduce_local(&one, &result, 1, MPI_INT, ops[i]);
    CHECK(result == i % 3 + 1);
    MPI_Op_free(&ops[i]);
  }
}
