// Attributes, predefined and the user's, and their callbacks.
#include "ranks.hpp"

using namespace ranks;

namespace {

int* attribute_of(auto handle, int key, auto* get) {
  int* value = nullptr;
  int is_set = -1;
  get(handle, key, &value, &is_set);
  CHECK((is_set == 0 || is_set == 1));
  return is_set == 1 ? value : nullptr;
}

// The arguments of the latest callback.
struct Seen {
  const void* object = nullptr;
  int key = MPI_KEYVAL_INVALID;
  void* value = nullptr;
  int result = MPI_SUCCESS;
};

// The copy points at the next int.
template <class Handle>
int on_copy(Handle object, int key, void* state, void* value, void* copy, int* is_copied) {
  auto& seen = *static_cast<Seen*>(state);
  seen = {object, key, value, seen.result};
  *static_cast<int**>(copy) = static_cast<int*>(value) + 1;
  *is_copied = 1;
  return seen.result;
}

template <class Handle>
int on_delete(Handle object, int key, void* value, void* state) {
  *static_cast<Seen*>(state) = {object, key, value};
  return MPI_SUCCESS;
}

template <class Handle>
struct Kind {
  using Copy = decltype(&on_copy<Handle>);
  using Delete = decltype(&on_delete<Handle>);
  int (*create_key)(Copy, Delete, int*, void*);
  int (*free_key)(int*);
  int (*set)(Handle, int, void*);
  int (*get)(Handle, int, void*, int*);
  int (*remove)(Handle, int);
  int (*duplicate)(Handle, Handle*);
  int (*release)(Handle*);
  Copy null_copy, dup;
  Delete null_delete;
};

template <class Handle>
void check_callbacks(const Kind<Handle>& kind, Handle original) {
  Seen seen;
  Ints values(2);
  std::array<int, 3> keys{};
  auto& [called, shared, uncopied] = keys;
  kind.create_key(on_copy, on_delete, &called, &seen);
  kind.create_key(kind.dup, kind.null_delete, &shared, nullptr);
  kind.create_key(kind.null_copy, kind.null_delete, &uncopied, nullptr);
  for (const int key : keys) kind.set(original, key, values.data());

  Handle copy{};
  kind.duplicate(original, &copy);
  CHECK((seen.object == original && seen.key == called && seen.value == values.data()));
  CHECK(attribute_of(copy, called, kind.get) == &values[1]);
  CHECK(attribute_of(copy, shared, kind.get) == values.data());
  CHECK(attribute_of(copy, uncopied, kind.get) == nullptr);

  for (const int key : keys) kind.remove(original, key);
  CHECK((seen.object == original && seen.value == values.data()));
  CHECK(attribute_of(original, called, kind.get) == nullptr);

  // A freed key's callbacks stay in use while it has attributes.
  const int freed = called;
  for (int& key : keys) kind.free_key(&key);
  CHECK(called == MPI_KEYVAL_INVALID);
  Seen unrelated;
  kind.create_key(on_copy, on_delete, &called, &unrelated);
  const Handle released = copy;
  kind.release(&copy);
  CHECK((seen.object == released && seen.key == freed && seen.value == &values[1]));
  CHECK(unrelated.object == nullptr);
  kind.free_key(&called);
}

}  // namespace

TEST_CASE("predefined attributes hold the standard's values") {
  const auto value_of = [](int key) {
    const int* value = attribute_of(world, key, MPI_Comm_get_attr);
    REQUIRE(value != nullptr);
    return *value;
  };
  CHECK(value_of(MPI_TAG_UB) >= 32767);
  CHECK(value_of(MPI_IO) == MPI_ANY_SOURCE);
  CHECK(value_of(MPI_HOST) == MPI_PROC_NULL);
  CHECK(value_of(MPI_WTIME_IS_GLOBAL) / 2 == 0);
  CHECK(value_of(MPI_APPNUM) == 0);
  CHECK(value_of(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
  CHECK(*attribute_of(world, MPI_IO, MPI_Attr_get) == MPI_ANY_SOURCE);
  const int* universe = attribute_of(world, MPI_UNIVERSE_SIZE, MPI_Comm_get_attr);
  CHECK((universe == nullptr || *universe > 0));
}

TEST_CASE("a communicator's attributes call back with the caller's handle and key") {
  check_callbacks<MPI_Comm>({MPI_Comm_create_keyval, MPI_Comm_free_keyval, MPI_Comm_set_attr,
                             MPI_Comm_get_attr, MPI_Comm_delete_attr, MPI_Comm_dup, MPI_Comm_free,
                             MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN},
                            world);
}

TEST_CASE("so do those of the first standard's functions") {
  check_callbacks<MPI_Comm>(
      {MPI_Keyval_create, MPI_Keyval_free, MPI_Attr_put, MPI_Attr_get, MPI_Attr_delete,
       MPI_Comm_dup, MPI_Comm_free, MPI_NULL_COPY_FN, MPI_DUP_FN, MPI_NULL_DELETE_FN},
      MPI_COMM_SELF);
}

TEST_CASE("a datatype's attributes call back with the caller's handle and key") {
  const Kind<MPI_Datatype> kind{MPI_Type_create_keyval, MPI_Type_free_keyval,  MPI_Type_set_attr,
                                MPI_Type_get_attr,      MPI_Type_delete_attr,  MPI_Type_dup,
                                MPI_Type_free,          MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN,
                                MPI_TYPE_NULL_DELETE_FN};
  check_callbacks(kind, MPI_INT);
  MPI_Datatype derived = spaced_int();
  check_callbacks(kind, derived);
  MPI_Type_free(&derived);
}

TEST_CASE("a window's attributes call back with the caller's handle and key") {
  MPI_Win window = MPI_WIN_NULL;
  void* base = nullptr;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, &window);
  Seen seen;
  int called = MPI_KEYVAL_INVALID;
  int silent = MPI_KEYVAL_INVALID;
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &called, &seen);
  MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &silent, nullptr);
  MPI_Win_set_attr(window, called, &rank);
  MPI_Win_set_attr(window, silent, &size);
  CHECK(attribute_of(window, silent, MPI_Win_get_attr) == &size);
  MPI_Win_delete_attr(window, silent);
  CHECK(attribute_of(window, silent, MPI_Win_get_attr) == nullptr);
  const void* const freed = window;
  MPI_Win_free(&window);
  CHECK((seen.object == freed && seen.key == called && seen.value == &rank));
  MPI_Win_free_keyval(&called);
  MPI_Win_free_keyval(&silent);
  CHECK(silent == MPI_KEYVAL_INVALID);
}

TEST_CASE("a copy callback's error fails the duplication") {
  Seen seen{.result = MPI_ERR_RMA_RANGE};
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(on_copy, MPI_COMM_NULL_DELETE_FN, &key, &seen);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &rank);
  MPI_Comm copy = MPI_COMM_NULL;
  CHECK(ERROR_ON(MPI_COMM_SELF, MPI_Comm_dup(MPI_COMM_SELF, &copy)) == MPI_ERR_RMA_RANGE);
  MPI_Comm_delete_attr(MPI_COMM_SELF, key);
  MPI_Comm_free_keyval(&key);
}

TEST_CASE("no key of the user's is mistaken for a predefined one") {
  // Open MPI counts its keys up from 12, through the standard's 501 to 605.
  Ints keys(700);
  for (int& key : keys) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
    MPI_Comm_set_attr(world, key, &key);
  }
  for (int& key : keys) {
    CHECK(attribute_of(world, key, MPI_Comm_get_attr) == &key);
    MPI_Comm_delete_attr(world, key);
    MPI_Comm_free_keyval(&key);
  }
}
