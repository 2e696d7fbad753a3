// Windows.
#include <algorithm>

#include "ranks.hpp"

using namespace ranks;

namespace {

constexpr int length = 7;
constexpr MPI_Aint bytes = length * sizeof(int);

template <class Value>
Value* attribute_of(MPI_Win window, int key) {
  Value* value = nullptr;
  int is_set = 0;
  MPI_Win_get_attr(window, key, &value, &is_set);
  REQUIRE(is_set == 1);
  return value;
}

void check_attributes(MPI_Win window, int flavor, const int* base) {
  CHECK(*attribute_of<int>(window, MPI_WIN_CREATE_FLAVOR) == flavor);
  CHECK(*attribute_of<int>(window, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
  if (flavor == MPI_WIN_FLAVOR_DYNAMIC) return;
  CHECK(attribute_of<int>(window, MPI_WIN_BASE) == base);
  CHECK(*attribute_of<MPI_Aint>(window, MPI_WIN_SIZE) == bytes);
  CHECK(*attribute_of<int>(window, MPI_WIN_DISP_UNIT) == sizeof(int));
}

struct Window {
  Window() {
    MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, world, &memory, &handle);
    watch(handle);
    std::fill_n(memory, length, 100 + rank);
  }
  Window(const Window&) = delete;
  ~Window() { MPI_Win_free(&handle); }

  int* memory = nullptr;
  MPI_Win handle = MPI_WIN_NULL;
};

}  // namespace

TEST_CASE("fences with assertions enclose puts, gets and accumulations") {
  const Window window;
  check_attributes(window.handle, MPI_WIN_FLAVOR_ALLOCATE, window.memory);
  MPI_Datatype spaced = spaced_int();
  const Ints sent{rank, 7};
  Ints got(2);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window.handle);
  MPI_Put(sent.data(), 2, MPI_INT, next, 0, 2, spaced, window.handle);
  MPI_Put_c(sent.data(), 1, MPI_INT, MPI_PROC_NULL, 1, 1, MPI_INT, window.handle);
  MPI_Accumulate(&sent[1], 1, MPI_INT, next, 3, 1, MPI_INT, MPI_SUM, window.handle);
  MPI_Accumulate_c(&sent[1], 1, MPI_INT, next, 4, 1, MPI_INT, MPI_REPLACE, window.handle);
  MPI_Get(got.data(), 1, MPI_INT, next, 5, 1, MPI_INT, window.handle);
  MPI_Get_c(&got[1], 1, MPI_INT, previous, 5, 1, MPI_INT, window.handle);
  MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, window.handle);
  CHECK(Ints(window.memory, window.memory + 5) == Ints{previous, 100 + rank, 7, 107 + rank, 7});
  CHECK(got == Ints{100 + next, 100 + previous});
  MPI_Type_free(&spaced);
}

TEST_CASE("each rank can allocate a window of any size, which holds until the window is gone") {
  const auto on_delete = [](MPI_Win window, int, void* seen, void*) -> int {
    *static_cast<MPI_Aint*>(seen) = *attribute_of<MPI_Aint>(window, MPI_WIN_SIZE);
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, nullptr);
  for (const MPI_Aint own_bytes : {4 + 4 * rank, 32, 1000}) {
    int* memory = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate_c(own_bytes, sizeof(int), MPI_INFO_NULL, world, &memory, &window);
    *memory = 100 + rank;
    int got = 0;
    MPI_Win_fence(0, window);
    MPI_Get(&got, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(got == 100 + next);
    MPI_Aint seen = 0;
    MPI_Win_set_attr(window, key, &seen);
    MPI_Win_free(&window);
    CHECK(seen == own_bytes);
  }
  MPI_Win_free_keyval(&key);
}

TEST_CASE("an epoch can be opened to a group") {
  const Window window;
  MPI_Group origins = group_of({previous});
  MPI_Group targets = group_of({next});
  MPI_Win_post(origins, 0, window.handle);
  MPI_Win_start(targets, 0, window.handle);
  MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window.handle);
  MPI_Win_complete(window.handle);
  MPI_Win_wait(window.handle);
  CHECK(window.memory[0] == previous);
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);

  MPI_Win_get_group(window.handle, &origins);
  CHECK(world_ranks_of(origins) == each_rank([](int i) { return i; }));
  MPI_Group_free(&origins);
}

TEST_CASE("locks enclose atomic and request-based operations") {
  const Window window;
  MPI_Win const handle = window.handle;
  const int before = 100 + next;
  const int one = 1;
  Ints old(4);
  MPI_Barrier(world);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, handle);
  MPI_Fetch_and_op(&one, old.data(), MPI_INT, next, 0, MPI_SUM, handle);
  MPI_Compare_and_swap(&one, &before, &old[1], MPI_INT, next, 1, handle);
  MPI_Get_accumulate(&one, 1, MPI_INT, &old[2], 1, MPI_INT, next, 2, 1, MPI_INT, MPI_MIN, handle);
  MPI_Fetch_and_op(&one, &old[3], MPI_INT, next, 3, MPI_NO_OP, handle);
  MPI_Win_unlock(next, handle);
  CHECK(old == Ints(4, before));

  std::array<MPI_Request, 3> requests{};
  MPI_Win_lock(MPI_LOCK_SHARED, next, MPI_MODE_NOCHECK, handle);
  MPI_Rput(&rank, 1, MPI_INT, next, 4, 1, MPI_INT, handle, requests.data());
  MPI_Raccumulate(&one, 1, MPI_INT, next, 5, 1, MPI_INT, MPI_SUM, handle, &requests[1]);
  MPI_Rget_accumulate(nullptr, 0, MPI_INT, old.data(), 1, MPI_INT, next, 0, 1, MPI_INT, MPI_NO_OP,
                      handle, &requests[2]);
  MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(old[0] == before + 1);
  MPI_Win_flush(next, handle);
  Ints after(6);
  MPI_Rget(after.data(), 6, MPI_INT, next, 0, 6, MPI_INT, handle, requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
  MPI_Win_unlock(next, handle);
  CHECK(after == Ints{before + 1, 1, 1, before, rank, before + 1});
}

TEST_CASE("a shared window lets a rank read its neighbour's memory") {
  int* mine = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared_c(bytes, sizeof(int), MPI_INFO_NULL, world, &mine, &window);
  watch(window);
  check_attributes(window, MPI_WIN_FLAVOR_SHARED, mine);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  *mine = rank;
  MPI_Win_sync(window);
  MPI_Barrier(world);
  MPI_Win_sync(window);
  int* theirs = nullptr;
  MPI_Aint their_bytes = 0;
  MPI_Aint large_unit = -1;
  MPI_Win_shared_query_c(window, next, &their_bytes, &large_unit, &theirs);
  CHECK((*theirs == next && their_bytes == bytes && large_unit == sizeof(int)));
  int unit = 0;
  MPI_Win_shared_query(window, MPI_PROC_NULL, &their_bytes, &unit, &theirs);
  // On a lone rank, MPICH 4.2 itself answers with a null pointer.
  if (size > 1 || !is_provider("mpich 4.2")) CHECK(*theirs == 0);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  CHECK(window == MPI_WIN_NULL);
}

TEST_CASE("a window can be made over the user's memory, at once or later") {
  // It has no component for such a window on a lone rank.
  if (is_provider("openmpi") && size == 1) return;
  Ints memory(length, -1);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Info info = info_with("accumulate_ordering", "none");
  MPI_Win_create(memory.data(), bytes, sizeof(int), info, world, &window);
  MPI_Info_free(&info);
  check_attributes(window, MPI_WIN_FLAVOR_CREATE, memory.data());
  MPI_Win_get_info(window, &info);
  // A provider reports only the hints that it uses.
  if (!is_provider("openmpi 5")) CHECK(value_in(info, "accumulate_ordering") == "none");
  MPI_Info_free(&info);
  MPI_Win_free(&window);

  MPI_Win_create_dynamic(MPI_INFO_NULL, world, &window);
  watch(window);
  check_attributes(window, MPI_WIN_FLAVOR_DYNAMIC, nullptr);
  MPI_Win_attach(window, memory.data(), bytes);
  MPI_Aint address = 0;
  MPI_Get_address(memory.data(), &address);
  MPI_Sendrecv_replace(&address, 1, MPI_AINT, previous, 0, next, 0, world, MPI_STATUS_IGNORE);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, next, address, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK(memory[0] == previous);
  MPI_Win_detach(window, memory.data());
  MPI_Win_free(&window);
}
