#include <functional>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/communicator.hpp"
#include "engines/mpi/entry.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

MPI_Group group_of_size(int size) { return size > 0 ? Ref(Group{}).new_handle() : MPI_GROUP_EMPTY; }

void require_member(const Ref<Group>& group, int rank) {
  require(rank == 0 && group->size() > 0, MPI_ERR_RANK, "the group has no such rank");
}

void get_group_size(const Ref<Group>& group, NonNull<int> size) { *size = group->size(); }

void get_rank(const Ref<Group>& group, NonNull<int> rank) {
  *rank = group->size() > 0 ? 0 : MPI_UNDEFINED;
}

void compare_groups(const Ref<Group>& first, const Ref<Group>& second, NonNull<int> result) {
  *result = first->size() == second->size() ? MPI_IDENT : MPI_UNEQUAL;
}

void translate(const Ref<Group>& from, int count, const int* ranks, const Ref<Group>& to,
               int* translated) {
  auto result = array_of(translated, count).begin();
  for (const int rank : array_of(ranks, count)) {
    if (rank == MPI_PROC_NULL) {
      *result++ = rank;
    } else {
      require_member(from, rank);
      get_rank(to, &*result++);
    }
  }
}

void require_member(const Ref<Group>& group, const int (&range)[3]) {
  require_member(group, range[0]);
  require_member(group, range[1]);
  require(range[2] != 0, MPI_ERR_ARG, "a range's stride is zero");
}

// Includes or excludes the choices, each of which is a rank or a range of them.
template <bool includes, class Choice>
void subgroup(const Ref<Group>& group, int count, Choice* choices, NonNull<MPI_Group> created) {
  for (const Choice& choice : array_of(choices, count)) require_member(group, choice);
  require(count <= 1, MPI_ERR_RANK, "a rank is named twice");
  *created = group_of_size(includes ? count : group->size() - count);
}

template <class Combine>
void combine(const Ref<Group>& first, const Ref<Group>& second, NonNull<MPI_Group> created) {
  *created = group_of_size(Combine()(first->size(), second->size()));
}

void free_group(NonNull<MPI_Group> group) {
  Ref<Group>(*group).release_handle();
  *group = MPI_GROUP_NULL;
}

}  // namespace

void add_groups(Table& table) {
  SERVE(Group_size, get_group_size);
  SERVE(Group_rank, get_rank);
  SERVE(Group_compare, compare_groups);
  SERVE(Group_translate_ranks, translate);
  SERVE(Group_incl, (subgroup<true, const int>));
  SERVE(Group_excl, (subgroup<false, const int>));
  SERVE(Group_range_incl, (subgroup<true, int[3]>));
  SERVE(Group_range_excl, (subgroup<false, int[3]>));
  SERVE(Group_union, combine<std::bit_or<>>);
  SERVE(Group_intersection, combine<std::bit_and<>>);
  SERVE(Group_difference, combine<std::minus<>>);
  SERVE(Group_free, free_group);
}

}  // namespace latebind::detail::mpi::builtin
