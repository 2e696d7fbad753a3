// Datatypes: the predefined ones, each constructor, and taking them apart again.
#include <numeric>

#include "ranks.hpp"

using namespace ranks;

namespace {

struct Contents {
  int combiner = -1;
  Ints integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> datatypes;
};

Contents contents_of(MPI_Datatype datatype) {
  Contents contents;
  int integers = 0;
  int addresses = 0;
  int datatypes = 0;
  MPI_Type_get_envelope(datatype, &integers, &addresses, &datatypes, &contents.combiner);
  if (contents.combiner == MPI_COMBINER_NAMED) return contents;
  contents.integers.resize(integers);
  contents.addresses.resize(addresses);
  contents.datatypes.resize(datatypes);
  MPI_Type_get_contents(datatype, integers, addresses, datatypes, contents.integers.data(),
                        contents.addresses.data(), contents.datatypes.data());
  return contents;
}

// Which of an array's ints one element covers. Frees the datatype.
Ints picked_by(MPI_Datatype datatype) {
  MPI_Type_commit(&datatype);
  Ints all(64);
  std::iota(all.begin(), all.end(), 0);
  Ints picked(64);
  MPI_Status status{};
  MPI_Sendrecv(all.data(), 1, datatype, 0, 0, picked.data(), 64, MPI_INT, 0, 0, MPI_COMM_SELF,
               &status);
  picked.resize(count_of(status, MPI_INT));
  MPI_Type_free(&datatype);
  CHECK(datatype == MPI_DATATYPE_NULL);
  return picked;
}

MPI_Datatype made_by(auto* constructor, const auto&... arguments) {
  MPI_Datatype datatype = MPI_DATATYPE_NULL;
  constructor(arguments..., &datatype);
  return datatype;
}

void check_constructor(int combiner, const Ints& expected, auto* constructor, auto* large,
                       const auto&... arguments) {
  CAPTURE(combiner);
  MPI_Datatype const datatype = made_by(constructor, arguments...);
  const Contents contents = contents_of(datatype);
  CHECK(contents.combiner == combiner);
  CHECK(contents.datatypes.at(0) == MPI_INT);
  CHECK(picked_by(datatype) == expected);
  CHECK(picked_by(made_by(large, arguments...)) == expected);
}

struct Named {
  MPI_Datatype datatype;
  std::string name;
  int bytes;
};

#define NAMED(datatype, bytes) \
  Named { datatype, #datatype, bytes }

}  // namespace

TEST_CASE("each predefined datatype is the provider's of that name, and comes back as itself") {
  // clang-format off
  const std::array all{
      NAMED(MPI_AINT, 8), NAMED(MPI_COUNT, 8), NAMED(MPI_OFFSET, 8), NAMED(MPI_PACKED, 1),
      NAMED(MPI_SHORT, 2), NAMED(MPI_INT, 4), NAMED(MPI_LONG, 8), NAMED(MPI_LONG_LONG_INT, 8),
      NAMED(MPI_UNSIGNED_SHORT, 2), NAMED(MPI_UNSIGNED, 4), NAMED(MPI_UNSIGNED_LONG, 8),
      NAMED(MPI_UNSIGNED_LONG_LONG, 8), NAMED(MPI_FLOAT, 4), NAMED(MPI_DOUBLE, 8),
      NAMED(MPI_LONG_DOUBLE, 16), NAMED(MPI_C_DOUBLE_COMPLEX, 16),
      NAMED(MPI_C_LONG_DOUBLE_COMPLEX, 32), NAMED(MPI_CXX_FLOAT_COMPLEX, 8),
      NAMED(MPI_CXX_DOUBLE_COMPLEX, 16), NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX, 32),
      NAMED(MPI_LOGICAL, 4), NAMED(MPI_INTEGER, 4), NAMED(MPI_REAL, 4), NAMED(MPI_COMPLEX, 8),
      NAMED(MPI_DOUBLE_PRECISION, 8), NAMED(MPI_DOUBLE_COMPLEX, 16), NAMED(MPI_CHARACTER, 1),
      NAMED(MPI_FLOAT_INT, 8), NAMED(MPI_DOUBLE_INT, 12), NAMED(MPI_LONG_INT, 12),
      NAMED(MPI_2INT, 8), NAMED(MPI_SHORT_INT, 6), NAMED(MPI_LONG_DOUBLE_INT, 20),
      NAMED(MPI_2REAL, 8), NAMED(MPI_2DOUBLE_PRECISION, 16), NAMED(MPI_2INTEGER, 8),
      NAMED(MPI_C_BOOL, 1), NAMED(MPI_CXX_BOOL, 1), NAMED(MPI_WCHAR, 4), NAMED(MPI_CHAR, 1),
      NAMED(MPI_SIGNED_CHAR, 1), NAMED(MPI_UNSIGNED_CHAR, 1), NAMED(MPI_BYTE, 1),
      NAMED(MPI_INT8_T, 1), NAMED(MPI_UINT8_T, 1), NAMED(MPI_INT16_T, 2), NAMED(MPI_UINT16_T, 2),
      NAMED(MPI_INT32_T, 4), NAMED(MPI_UINT32_T, 4), NAMED(MPI_INT64_T, 8), NAMED(MPI_UINT64_T, 8),
      NAMED(MPI_INTEGER1, 1), NAMED(MPI_INTEGER2, 2), NAMED(MPI_INTEGER4, 4),
      NAMED(MPI_INTEGER8, 8), NAMED(MPI_REAL4, 4), NAMED(MPI_REAL8, 8), NAMED(MPI_COMPLEX8, 8),
      NAMED(MPI_COMPLEX16, 16)};
  // clang-format on
  for (const Named& named : all) {
    INFO(named.name);
    std::array<char, MPI_MAX_OBJECT_NAME> name{};
    int answer = 0;
    MPI_Type_get_name(named.datatype, name.data(), &answer);
    // MPI_LONG_LONG_INT has a shorter name too.
    CHECK((name.data() == named.name || name.data() + std::string("_INT") == named.name));
    MPI_Type_size(named.datatype, &answer);
    CHECK(answer == named.bytes);
    CHECK(contents_of(named.datatype).combiner == MPI_COMBINER_NAMED);
    MPI_Datatype pair = made_by(MPI_Type_contiguous, 2, named.datatype);
    CHECK(contents_of(pair).datatypes == std::vector{named.datatype});
    MPI_Type_free(&pair);
  }
}

TEST_CASE("each constructor picks its elements and reports its combiner") {
  const Counts lengths({1, 2});
  const Counts indices({5, 1});
  const Counts bytes({20, 4});
  const std::array ints{MPI_INT, MPI_INT};
  check_constructor(MPI_COMBINER_DUP, {0}, MPI_Type_dup, MPI_Type_dup, MPI_INT);
  check_constructor(MPI_COMBINER_CONTIGUOUS, {0, 1}, MPI_Type_contiguous, MPI_Type_contiguous_c, 2,
                    MPI_INT);
  check_constructor(MPI_COMBINER_VECTOR, {0, 3}, MPI_Type_vector, MPI_Type_vector_c, 2, 1, 3,
                    MPI_INT);
  check_constructor(MPI_COMBINER_HVECTOR, {0, 3}, MPI_Type_create_hvector,
                    MPI_Type_create_hvector_c, 2, 1, 12, MPI_INT);
  check_constructor(MPI_COMBINER_INDEXED, {5, 1, 2}, MPI_Type_indexed, MPI_Type_indexed_c, 2,
                    lengths, indices, MPI_INT);
  check_constructor(MPI_COMBINER_HINDEXED, {5, 1, 2}, MPI_Type_create_hindexed,
                    MPI_Type_create_hindexed_c, 2, lengths, bytes, MPI_INT);
  check_constructor(MPI_COMBINER_INDEXED_BLOCK, {5, 1}, MPI_Type_create_indexed_block,
                    MPI_Type_create_indexed_block_c, 2, 1, indices, MPI_INT);
  check_constructor(MPI_COMBINER_HINDEXED_BLOCK, {5, 1}, MPI_Type_create_hindexed_block,
                    MPI_Type_create_hindexed_block_c, 2, 1, bytes, MPI_INT);
  check_constructor(MPI_COMBINER_STRUCT, {5, 1, 2}, MPI_Type_create_struct,
                    MPI_Type_create_struct_c, 2, lengths, bytes, ints.data());
  check_constructor(MPI_COMBINER_RESIZED, {0}, MPI_Type_create_resized, MPI_Type_create_resized_c,
                    MPI_INT, 0, 8);
}

TEST_CASE("a subarray's order goes in and comes back") {
  const Counts sizes({3, 4});
  const Counts parts({1, 2});
  const Counts starts({1, 1});
  for (const int order : {MPI_ORDER_C, MPI_ORDER_FORTRAN}) {
    check_constructor(MPI_COMBINER_SUBARRAY, order == MPI_ORDER_C ? Ints{5, 6} : Ints{4, 7},
                      MPI_Type_create_subarray, MPI_Type_create_subarray_c, 2, sizes, parts, starts,
                      order, MPI_INT);
    MPI_Datatype datatype =
        made_by(MPI_Type_create_subarray, 2, sizes, parts, starts, order, MPI_INT);
    CHECK(contents_of(datatype).integers == Ints{2, 3, 4, 1, 2, 1, 1, order});
    MPI_Type_free(&datatype);
  }
}

TEST_CASE("a distributed array's constants go in and come back") {
  const Counts sizes({2, 4, 2});
  const Ints how{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
  const Ints blocks{MPI_DISTRIBUTE_DFLT_DARG, 1, MPI_DISTRIBUTE_DFLT_DARG};
  const Ints grid{2, 2, 1};
  check_constructor(MPI_COMBINER_DARRAY, {10, 11, 14, 15}, MPI_Type_create_darray,
                    MPI_Type_create_darray_c, 4, 3, 3, sizes, how.data(), blocks.data(),
                    grid.data(), MPI_ORDER_C, MPI_INT);
  MPI_Datatype datatype = made_by(MPI_Type_create_darray, 4, 3, 3, sizes, how.data(), blocks.data(),
                                  grid.data(), MPI_ORDER_C, MPI_INT);
  CHECK(contents_of(datatype).integers == Ints{4, 3, 3, 2, 4, 2, how[0], how[1], how[2], blocks[0],
                                               1, blocks[2], 2, 2, 1, MPI_ORDER_C});
  MPI_Type_free(&datatype);
}

TEST_CASE("the large-count queries take a datatype apart too") {
  MPI_Datatype inner = spaced_int();
  const std::array members{MPI_DOUBLE, inner};
  MPI_Datatype outer =
      made_by(MPI_Type_create_struct, 2, Counts({1, 2}), Counts({8, 16}), members.data());
  std::array<MPI_Count, 4> counts{};
  int combiner = -1;
  MPI_Type_get_envelope_c(outer, counts.data(), &counts[1], &counts[2], &counts[3], &combiner);
  CHECK(combiner == MPI_COMBINER_STRUCT);
  REQUIRE(counts == std::array<MPI_Count, 4>{3, 2, 0, 2});
  Ints integers(3);
  std::array<MPI_Aint, 2> addresses{};
  std::array<MPI_Datatype, 2> datatypes{};
  MPI_Type_get_contents_c(outer, 3, 2, 0, 2, integers.data(), addresses.data(), counts.data(),
                          datatypes.data());
  CHECK((integers == Ints{2, 1, 2} && addresses[1] == 16 && datatypes[0] == MPI_DOUBLE));
  CHECK(contents_of(datatypes[1]).combiner == MPI_COMBINER_RESIZED);

  MPI_Type_size_c(outer, counts.data());
  CHECK(counts[0] == 16);
  MPI_Type_get_true_extent_c(outer, counts.data(), &counts[1]);
  CHECK((counts[0] == 8 && counts[1] == 20));
  MPI_Type_get_extent_c(inner, counts.data(), &counts[1]);
  CHECK((counts[0] == 0 && counts[1] == 8));
  for (MPI_Datatype* datatype : {&datatypes[1], &outer, &inner}) MPI_Type_free(datatype);
}

TEST_CASE("a datatype larger than an int can count has its true size") {
  MPI_Datatype datatype = made_by(MPI_Type_contiguous_c, 1 << 30, MPI_DOUBLE);
  MPI_Count bytes = 0;
  MPI_Type_size_c(datatype, &bytes);
  CHECK(bytes == MPI_Count{8} << 30);
  MPI_Type_free(&datatype);
}

TEST_CASE("datatypes are found by class, by precision and as pairs") {
  MPI_Datatype found = made_by(MPI_Type_match_size, MPI_TYPECLASS_INTEGER, 4);
  CHECK((found == MPI_INTEGER4 || found == MPI_INTEGER || found == MPI_INT32_T));
  found = made_by(MPI_Type_match_size, MPI_TYPECLASS_REAL, 4);
  CHECK((found == MPI_REAL4 || found == MPI_REAL || found == MPI_FLOAT));
  found = made_by(MPI_Type_match_size, MPI_TYPECLASS_COMPLEX, 8);
  CHECK((found == MPI_COMPLEX8 || found == MPI_COMPLEX || found == MPI_C_FLOAT_COMPLEX));

  const Contents real = contents_of(made_by(MPI_Type_create_f90_real, 6, MPI_UNDEFINED));
  CHECK(real.combiner == MPI_COMBINER_F90_REAL);
  CHECK(real.integers == Ints{6, MPI_UNDEFINED});
  CHECK(contents_of(made_by(MPI_Type_create_f90_integer, 4)).combiner == MPI_COMBINER_F90_INTEGER);
  CHECK(contents_of(made_by(MPI_Type_create_f90_complex, 6, 30)).combiner ==
        MPI_COMBINER_F90_COMPLEX);

  if (!SERVED(no_object, MPI_Type_get_value_index, MPI_DOUBLE, MPI_INT, &found)) return;
  CHECK(found == MPI_DOUBLE_INT);
}

TEST_CASE("absolute addresses are sent from MPI_BOTTOM") {
  MPI_Aint address = 0;
  MPI_Get_address(&rank, &address);
  MPI_Datatype datatype = made_by(MPI_Type_create_hindexed_block, 1, 1, &address, MPI_INT);
  MPI_Type_commit(&datatype);
  int value = -1;
  MPI_Sendrecv(MPI_BOTTOM, 1, datatype, next, 0, &value, 1, MPI_INT, previous, 0, world,
               MPI_STATUS_IGNORE);
  CHECK(value == previous);
  MPI_Type_free(&datatype);
}

TEST_CASE("packing advances the position") {
  std::array<unsigned char, 64> packed{};
  const Ints values{0x01020304, 5};
  int position = 0;
  MPI_Pack(values.data(), 1, MPI_INT, packed.data(), 64, &position, world);
  MPI_Count large_position = position;
  MPI_Pack_c(&values[1], 1, MPI_INT, packed.data(), 64, &large_position, world);
  MPI_Count bound = -1;
  MPI_Pack_size_c(2, MPI_INT, world, &bound);
  CHECK((position < large_position && large_position <= bound));
  Ints unpacked(2);
  large_position = 0;
  MPI_Unpack_c(packed.data(), 64, &large_position, unpacked.data(), 2, MPI_INT, world);
  CHECK(unpacked == values);
}

TEST_CASE("external32 is big-endian") {
  std::array<unsigned char, 64> packed{};
  const Ints values{0x01020304, 5};
  Ints unpacked(1);
  MPI_Count large_position = 0;
  MPI_Pack_external_c("external32", values.data(), 2, MPI_INT, packed.data(), 64, &large_position);
  CHECK((large_position == 8 && packed[0] == 1 && packed[7] == 5));
  MPI_Aint offset = 4;
  MPI_Unpack_external("external32", packed.data(), 8, &offset, unpacked.data(), 1, MPI_INT);
  CHECK((offset == 8 && unpacked[0] == 5));
}
