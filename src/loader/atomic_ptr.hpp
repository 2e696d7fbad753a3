#pragma once

#include <atomic>

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier): defined in a host that is built with TSan.
[[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void*);
[[gnu::weak, gnu::visibility("default")]] void __tsan_release(void*);
// NOLINTEND(bugprone-reserved-identifier)
}

namespace latebind::detail {

// An atomic pointer that hands a finished object to other threads. A host's TSan sees our memcpy
// and strlen but not our atomics, so it is told of each release and acquire.
template <class Value>
class AtomicPtr {
 public:
  [[nodiscard]] const Value* load() const noexcept { return acquired(pointer_.load()); }

  // For hot paths, which read the object with plain loads.
  [[nodiscard]] const Value* load_unannotated() const noexcept {
    return pointer_.load(std::memory_order_acquire);
  }

  // On failure, `expected` becomes the present value.
  bool replace(const Value*& expected, const Value* value) noexcept {
    if (__tsan_release != nullptr) __tsan_release(&pointer_);
    const bool has_replaced = pointer_.compare_exchange_strong(expected, value);
    expected = acquired(expected);
    return has_replaced;
  }

 private:
  const Value* acquired(const Value* value) const noexcept {
    if (__tsan_acquire != nullptr) __tsan_acquire(&pointer_);
    return value;
  }

  mutable std::atomic<const Value*> pointer_ = nullptr;
};

}  // namespace latebind::detail
