// Seeded, nested datatypes, whose printed layouts must be the same on every MPI.
#include <iostream>
#include <numeric>
#include <random>

#include "ranks.hpp"

using namespace ranks;

namespace {

std::mt19937 random_bits(5);

int between(int least, int most) { return least + random_bits() % (most - least + 1); }

Ints several(int count, int least, int most) {
  Ints values(count);
  for (int& value : values) value = between(least, most);
  return values;
}

MPI_Datatype array_of(MPI_Datatype element) {
  const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  const Ints sizes = several(2, 4, 7);
  const Ints parts = several(2, 1, 2);
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if (between(0, 1) == 0) {
    MPI_Type_create_subarray(2, sizes.data(), parts.data(), several(2, 0, 2).data(), order, element,
                             &made);
    return made;
  }
  const Ints how{MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  const Ints blocks{between(1, 3), MPI_DISTRIBUTE_DFLT_DARG};
  const int processes = parts[0] * parts[1];
  MPI_Type_create_darray(processes, between(0, processes - 1), 2, sizes.data(), how.data(),
                         blocks.data(), parts.data(), order, element, &made);
  return made;
}

// Providers disagree on the bounds of a struct that mixes resized members with plain ones, and on
// padding, so every type is made of ints and a struct repeats one member.
MPI_Datatype random_type(int depth) {
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if (depth == 0) {
    MPI_Type_dup(MPI_INT, &made);
    return made;
  }
  MPI_Datatype element = random_type(depth - 1);
  const int count = between(1, 3);
  const Ints lengths = several(count, 1, 3);
  const Ints offsets = several(count, -4, 9);
  std::vector<MPI_Aint> bytes;
  for (const int offset : offsets) bytes.push_back(offset * 4L);
  const int length = lengths[0];
  switch (between(0, 7)) {
    case 0:
      MPI_Type_contiguous(count, element, &made);
      break;
    case 1:
      MPI_Type_vector(count, length, length + between(0, 2), element, &made);
      break;
    case 2:
      MPI_Type_create_hvector(count, length, bytes[0], element, &made);
      break;
    case 3:
      MPI_Type_indexed(count, lengths.data(), offsets.data(), element, &made);
      break;
    case 4:
      MPI_Type_create_hindexed_block(count, length, bytes.data(), element, &made);
      break;
    case 5:
      MPI_Type_create_struct(count, lengths.data(), bytes.data(),
                             std::vector(count, element).data(), &made);
      break;
    case 6:
      MPI_Type_create_resized(element, bytes[0], 4L * between(1, 9), &made);
      break;
    default:
      made = array_of(element);
  }
  MPI_Type_free(&element);
  return made;
}

}  // namespace

void ranks::print_random_layouts() {
  Ints memory(1 << 21);
  std::iota(memory.begin(), memory.end(), 0);
  for (int round = 0; round < 1000; ++round) {
    MPI_Datatype type = random_type(1 + round % 3);
    MPI_Type_commit(&type);
    std::array<MPI_Aint, 4> bounds{};
    int bytes = 0;
    MPI_Type_size(type, &bytes);
    MPI_Type_get_extent(type, bounds.data(), &bounds[1]);
    MPI_Type_get_true_extent(type, &bounds[2], &bounds[3]);
    Ints picked(2 * bytes / sizeof(int));
    MPI_Sendrecv(&memory[memory.size() / 2], 2, type, 0, 0, picked.data(), 2 * bytes / sizeof(int),
                 MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    for (const MPI_Aint bound : bounds) std::cout << bound << ' ';
    const auto mix = [](uint64_t hash, int value) { return hash * 1000003 + value; };
    std::cout << bytes << ' ' << std::accumulate(picked.begin(), picked.end(), 0UL, mix) << '\n';
  }
}
