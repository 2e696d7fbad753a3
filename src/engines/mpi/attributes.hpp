// What the program attaches to a communicator or a datatype.
#pragma once

#include <map>
#include <string>

#include "engines/mpi/arguments.hpp"

namespace latebind::detail::mpi::builtin {

template <class Handle>
struct Key {
  int number;
  int (*on_copy)(Handle, int, void*, void*, void*, int*);
  int (*on_delete)(Handle, int, void*, void*);
  void* state;
};

// `owner` is for the callbacks, whose errors are thrown.
template <class Handle>
class Attributes {
 public:
  using SharedKey = std::shared_ptr<const Key<Handle>>;

  [[nodiscard]] void* const* find(int key) const;
  void set(Handle owner, SharedKey key, void* value);
  void remove(Handle owner, int key);
  // The latest first.
  void remove_all(Handle owner);
  void copy_into(Handle owner, Attributes& copies) const;

 private:
  struct Attribute {
    SharedKey key;
    void* value;
  };

  void append(Attribute attribute);
  void erase(int key);

  // In the order in which they were set, and each key's position in that order.
  std::map<uint64_t, Attribute> all_;
  std::map<int, uint64_t> positions_;
  uint64_t last_position_ = 0;
};

template <class Handle>
struct Attributed : Object<Handle> {
  std::string name{};
  Attributes<Handle> attributes{};
};

// A handle to `copy`, with the attributes that the callbacks copy from `original`.
template <class Type>
auto new_handle_with_attributes(const Ref<Type>& original, const Ref<Type>& copy) {
  const auto handle = copy.new_handle();
  try {
    original->attributes.copy_into(original->handle, copy->attributes);
  } catch (const Failure&) {
    copy->attributes.remove_all(handle);
    copy.release_handle();
    throw;
  }
  return handle;
}

template <class Type>
void free_with_attributes(NonNull<typename Type::Handle> handle) {
  const Ref<Type> object(*handle);
  require(!object->is_predefined(), Type::bad_handle.code, "a predefined object cannot be freed");
  if (object->handle_count == 1) object->attributes.remove_all(*handle);
  object.release_handle();
  *handle = Type::null();
}

}  // namespace latebind::detail::mpi::builtin
