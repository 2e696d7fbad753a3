#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "engines/mpi/constants.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::mpi {

// NOLINTBEGIN(performance-no-int-to-ptr): the ABI's predefined handles are such pointers.
// Numbers for the handles that are not predefined. Providers reuse handles, and with them the
// numbers, so none is ever given back.
class HandleNumbers {
 public:
  template <class Handle>
  static int to_int(Handle handle) noexcept {
    const auto bits = reinterpret_cast<uintptr_t>(handle);
    if (bits < first) return static_cast<int>(bits);
    const std::scoped_lock lock(mutex);
    try {
      if (known == nullptr) known = new HandleNumbers;
      if (!known->numbers_.contains(bits)) known->handles_.push_back(bits);
      return known->numbers_.try_emplace(bits, first + known->handles_.size() - 1).first->second;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  // A number that was never given out makes a handle that every function rejects.
  template <class Handle>
  static Handle from_int(int number) noexcept {
    const auto bits = static_cast<uintptr_t>(number);
    if (bits < constants::predefined_limit) return reinterpret_cast<Handle>(bits);
    const std::scoped_lock lock(mutex);
    if (known == nullptr || bits - first >= known->handles_.size()) return nullptr;
    return reinterpret_cast<Handle>(known->handles_[bits - first]);
  }

 private:
  // The standard keeps the lower ones.
  static constexpr uintptr_t first = 4096;
  static inline constinit ForkSafeMutex mutex;
  static inline constinit HandleNumbers* known = nullptr;

  std::unordered_map<uintptr_t, int> numbers_;
  std::vector<uintptr_t> handles_;
};
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace latebind::detail::mpi
