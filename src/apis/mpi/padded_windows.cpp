// For an MPICH that misplaces a rank's part of an allocated window unless every part's size is a
// multiple of 16.

#include <map>
#include <mutex>
#include <utility>

#include "apis/mpi/faults.hpp"
#include "apis/mpi/refusal.hpp"
#include "engines/mpi/lazy.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::mpi {
namespace {

constexpr MPI_Aint alignment = 16;

using Sizes = std::map<MPI_Win, MPI_Aint>;

constinit ForkSafeMutex mutex;
// What was asked for, of the windows that have padding.
constinit builtin::Lazy<Sizes> sizes;
// Out of `sizes`, since another thread may get its handle, but delete callbacks can still ask.
constinit thread_local Sizes::node_type* being_freed = nullptr;

Sizes::node_type take(MPI_Win window) {
  const std::scoped_lock lock(mutex);
  return sizes->extract(window);
}

Sizes::node_type make_entry(MPI_Aint size) {
  const std::scoped_lock lock(mutex);
  return sizes->extract(sizes->emplace(MPI_WIN_NULL, size).first);
}

void put(Sizes::node_type entry) {
  const std::scoped_lock lock(mutex);
  sizes->insert(std::move(entry));
}

template <auto member, class Unit>
int allocate(MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* window) {
  const auto function = current_binding().inner.*member;
  if (size < 0 || size % alignment == 0 || size > INTPTR_MAX - alignment) {
    return function(size, unit, info, comm, base, window);
  }
  // Made before the call, after which it is too late to fail.
  Sizes::node_type entry = make_entry(size);
  const int code = function(size - size % alignment + alignment, unit, info, comm, base, window);
  if (code != MPI_SUCCESS) return code;
  entry.key() = *window;
  put(std::move(entry));
  return code;
}

int get_attribute(MPI_Win window, int key, void* value, int* is_set) {
  const int code = current_binding().inner.MPI_Win_get_attr(window, key, value, is_set);
  if (code != MPI_SUCCESS || key != MPI_WIN_SIZE) return code;
  auto& size = *static_cast<MPI_Aint**>(value);
  if (being_freed != nullptr && !being_freed->empty() && being_freed->key() == window) {
    size = &being_freed->mapped();
    return code;
  }
  const std::scoped_lock lock(mutex);
  if (const auto found = sizes->find(window); found != sizes->end()) size = &found->second;
  return code;
}

int free_window(MPI_Win* window) {
  Sizes::node_type entry = take(window != nullptr ? *window : MPI_WIN_NULL);
  auto* const outer = std::exchange(being_freed, &entry);
  const int code = current_binding().inner.MPI_Win_free(window);
  being_freed = outer;
  if (code != MPI_SUCCESS) put(std::move(entry));
  return code;
}

}  // namespace

void pad_allocated_windows(Table& table) {
#define CORRECT(name, ...) table.name = guarded<index_of(#name), __VA_ARGS__>
  CORRECT(MPI_Win_allocate, allocate<&Table::MPI_Win_allocate, int>);
  CORRECT(MPI_Win_allocate_c, allocate<&Table::MPI_Win_allocate_c, MPI_Aint>);
  CORRECT(MPI_Win_get_attr, get_attribute);
  CORRECT(MPI_Win_free, free_window);
#undef CORRECT
}

}  // namespace latebind::detail::mpi
