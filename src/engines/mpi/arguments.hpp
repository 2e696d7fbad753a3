// Parameter types that check their argument as they are made from it.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "engines/mpi/lazy.hpp"
#include "latebind/compat/mpi/mpi.h"

namespace latebind::detail::mpi::builtin {

struct Failure {
  int code;
  const char* reason;
  // Whose handler gets it, if not that of the call's communicator.
  MPI_Comm comm = nullptr;
};

inline void require(bool holds, int code, const char* otherwise) {
  if (!holds) throw Failure{code, otherwise};
}

// A pointer that is not null.
template <class Value>
class NonNull {
 public:
  NonNull(Value* pointer) : pointer_(pointer) {
    require(pointer != nullptr, MPI_ERR_ARG, "an argument is null");
  }
  // For the untyped arguments through which MPI hands out an address.
  NonNull(void* pointer) requires std::is_same_v<Value, void*>
      : NonNull(static_cast<void**>(pointer)) {}

  operator Value*() const { return pointer_; }
  Value* operator->() const { return pointer_; }

 private:
  Value* pointer_;
};

template <class Value>
std::span<Value> array_of(Value* values, int count) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  require(count == 0 || values != nullptr, MPI_ERR_ARG, "an array is null");
  return {values, static_cast<size_t>(count)};
}

template <class Standard>
struct Object {
  using Handle = Standard;

  // Set from the start in a predefined object, whose handle is never released.
  Handle handle{};
  int handle_count = 0;

  [[nodiscard]] bool is_predefined() const { return reinterpret_cast<uintptr_t>(handle) < 4096; }
};

// Keeps an object alive, whether or not the program still has a handle to it. The object's type
// lists its `predefined()` ones, and says how a `bad_handle` fails.
template <class Type, class Handle = typename Type::Handle>
class Ref : public std::shared_ptr<Type> {
 public:
  Ref() = default;
  explicit Ref(Type object) : std::shared_ptr<Type>(std::make_shared<Type>(std::move(object))) {}

  Ref(Handle handle) {
    const auto found = live_handles->find(handle);
    if (found == live_handles->end()) throw Failure(Type::bad_handle);
    *this = found->second;
  }

  [[nodiscard]] Handle new_handle() const {
    Type& object = **this;
    if (object.handle == nullptr) object.handle = reinterpret_cast<Handle>(&object);
    live_handles->try_emplace(object.handle, *this);
    if (!object.is_predefined()) ++object.handle_count;
    return object.handle;
  }

  void release_handle() const {
    Type& object = **this;
    if (!object.is_predefined() && --object.handle_count == 0) live_handles->erase(object.handle);
  }

 private:
  struct Handles : std::unordered_map<Handle, Ref> {
    Handles() {
      for (const Ref& object : Type::predefined()) this->emplace(object->handle, object);
    }
  };
  static inline constinit Lazy<Handles> live_handles;
};

}  // namespace latebind::detail::mpi::builtin
