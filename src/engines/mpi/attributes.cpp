#include "engines/mpi/attributes.hpp"

#include <climits>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/communicator.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/entry.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi::builtin {

template <class Handle>
void* const* Attributes<Handle>::find(int key) const {
  const auto found = positions_.find(key);
  return found != positions_.end() ? &all_.at(found->second).value : nullptr;
}

template <class Handle>
void Attributes<Handle>::append(Attribute attribute) {
  const int key = attribute.key->number;
  // A callback, or another thread during one, may have set it meanwhile.
  erase(key);
  all_.emplace(++last_position_, std::move(attribute));
  try {
    positions_.emplace(key, last_position_);
  } catch (const std::bad_alloc&) {
    all_.erase(last_position_);
    throw;
  }
}

template <class Handle>
void Attributes<Handle>::erase(int key) {
  if (const auto position = positions_.extract(key)) all_.erase(position.mapped());
}

template <class Handle>
void Attributes<Handle>::set(Handle owner, SharedKey key, void* value) {
  remove(owner, key->number);
  append({std::move(key), value});
}

template <class Handle>
void Attributes<Handle>::remove(Handle owner, int key) {
  const auto found = positions_.find(key);
  if (found == positions_.end()) return;
  if (const Attribute it = all_.at(found->second); it.key->on_delete != nullptr) {
    const int code =
        unlocked([&] { return it.key->on_delete(owner, key, it.value, it.key->state); });
    require(code == MPI_SUCCESS, code, "an attribute's delete callback failed");
  }
  erase(key);
}

template <class Handle>
void Attributes<Handle>::remove_all(Handle owner) {
  while (!all_.empty()) remove(owner, all_.rbegin()->second.key->number);
}

template <class Handle>
void Attributes<Handle>::copy_into(Handle owner, Attributes& copies) const {
  // A callback may change the list.
  for (const auto& entry : std::map(all_)) {
    const Attribute& it = entry.second;
    // The standard's predefined callbacks are the numbers 0 and 1.
    const auto on_copy = reinterpret_cast<uintptr_t>(it.key->on_copy);
    int is_copied = on_copy == 1;
    void* value = it.value;
    if (on_copy > 1) {
      const int code = unlocked([&] {
        return it.key->on_copy(owner, it.key->number, it.key->state, it.value, &value, &is_copied);
      });
      require(code == MPI_SUCCESS, code, "an attribute's copy callback failed");
    }
    if (is_copied != 0) copies.append({it.key, value});
  }
}

template class Attributes<MPI_Comm>;
template class Attributes<MPI_Datatype>;

namespace {

// No number is used twice, since a freed key lives on in its attributes.
constinit int last_key = 16384;

int* predefined_attribute(int key) {
  static constinit std::pair<int, int> values[] = {
      {MPI_TAG_UB, INT_MAX},    {MPI_IO, MPI_ANY_SOURCE}, {MPI_HOST, MPI_PROC_NULL},
      {MPI_WTIME_IS_GLOBAL, 1}, {MPI_APPNUM, 0},          {MPI_UNIVERSE_SIZE, 1}};
  for (auto& [its_key, value] : values) {
    if (its_key == key) return &value;
  }
  return key == MPI_LASTUSEDCODE ? &last_used_code : nullptr;
}

template <class Type>
struct Functions {
  using Handle = typename Type::Handle;
  using SharedKey = typename Attributes<Handle>::SharedKey;

  static inline constinit Lazy<std::map<int, SharedKey>> keys;

  static SharedKey key_of(int number) {
    require(keys->contains(number), MPI_ERR_KEYVAL, "the key is freed, predefined or invalid");
    return keys->at(number);
  }

  static void create_key(decltype(Key<Handle>::on_copy) on_copy,
                         decltype(Key<Handle>::on_delete) on_delete, NonNull<int> key,
                         void* state) {
    require(last_key < INT_MAX, MPI_ERR_OTHER, "every key has been used");
    *key = ++last_key;
    keys->emplace(*key, new Key<Handle>{*key, on_copy, on_delete, state});
  }

  static void free_key(NonNull<int> key) {
    keys->erase(key_of(*key)->number);
    *key = MPI_KEYVAL_INVALID;
  }

  static void set(const Ref<Type>& object, int key, void* value) {
    object->attributes.set(object->handle, key_of(key), value);
  }

  static void get(const Ref<Type>& object, int key, NonNull<void*> value, NonNull<int> is_found) {
    int* predefined = std::is_same_v<Handle, MPI_Comm> ? predefined_attribute(key) : nullptr;
    void* const* own = predefined ? nullptr : object->attributes.find(key_of(key)->number);
    *is_found = predefined != nullptr || own != nullptr;
    if (*is_found) *value = own != nullptr ? *own : predefined;
  }

  static void remove(const Ref<Type>& object, int key) {
    object->attributes.remove(object->handle, key_of(key)->number);
  }

  static void set_name(const Ref<Type>& object, NonNull<const char> name) { object->name = name; }

  static void get_name(Handle handle, NonNull<char> name, NonNull<int> length) {
    const char* of_null = std::is_same_v<Handle, MPI_Comm> ? "MPI_COMM_NULL" : "MPI_DATATYPE_NULL";
    const std::string text = handle == Type::null() ? of_null : Ref<Type>(handle)->name;
    *length = static_cast<int>(copy_text(text, name, MPI_MAX_OBJECT_NAME));
  }
};

}  // namespace

void add_attributes(Table& table) {
  using OfComm = Functions<Communicator>;
  SERVE(Comm_create_keyval, OfComm::create_key), SERVE(Keyval_create, OfComm::create_key);
  SERVE(Comm_free_keyval, OfComm::free_key), SERVE(Keyval_free, OfComm::free_key);
  SERVE(Comm_set_attr, OfComm::set), SERVE(Attr_put, OfComm::set);
  SERVE(Comm_get_attr, OfComm::get), SERVE(Attr_get, OfComm::get);
  SERVE(Comm_delete_attr, OfComm::remove), SERVE(Attr_delete, OfComm::remove);
  SERVE(Comm_set_name, OfComm::set_name);
  SERVE(Comm_get_name, OfComm::get_name);

  using OfType = Functions<Datatype>;
  SERVE(Type_create_keyval, OfType::create_key);
  SERVE(Type_free_keyval, OfType::free_key);
  SERVE(Type_set_attr, OfType::set);
  SERVE(Type_get_attr, OfType::get);
  SERVE(Type_delete_attr, OfType::remove);
  SERVE(Type_set_name, OfType::set_name);
  SERVE(Type_get_name, OfType::get_name);
}

}  // namespace latebind::detail::mpi::builtin
