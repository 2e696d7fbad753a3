// A thunk is a few bytes of code that can stand for a function of any signature. It loads its index
// and jumps to a trampoline, which calls a handler in C++:
//
//   latebind_redirect   Entry handler(context, index)          and the call goes on to that entry
//   latebind_serve      void handler(context, index, Frame&)   and the call returns
//
// The macro `thunk_block` in assembly.inc makes a block of them, all with one Target.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "dispatch/frame.hpp"

// Gives a declaration the name by which the assembly knows it.
#define LATEBIND_IN_ASSEMBLY(name) __asm__("latebind_" #name) __attribute__((visibility("hidden")))

namespace latebind::detail::dispatch {

// A table is a struct of function pointers, which generic code sees as an array of these. Hence
// -fno-strict-aliasing.
using Entry = void (*)();

struct Target {
  Entry trampoline;
  Entry handler;
  void* context;
};

// The head of a block. The thunks follow it.
struct ThunkBlock {
  static constexpr size_t thunk_bytes = 16;

  // From here to the Target. The block has no other reference to anything outside itself.
  uintptr_t distance;
  uint32_t count;
  std::byte code[20];

  [[nodiscard]] Entry operator[](size_t index) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Entry>(reinterpret_cast<uintptr_t>(this + 1) + index * thunk_bytes);
  }
};

inline Entry thunk_after(Entry first, size_t count) {
  return reinterpret_cast<Entry>(reinterpret_cast<std::byte*>(first) +
                                 count * ThunkBlock::thunk_bytes);
}

// What one thunk of a pool stands for. Reading the context first orders the rest.
struct Closure {
  std::atomic<void*> context;
  uintptr_t number;
};

// Thunks that are given their meaning at run time, and keep it. Their handler's context is an array
// of closures. The caller provides the lock.
class ThunkPool {
 public:
  // `reserve` is made by the macro `thunk_pool`.
  constexpr explicit ThunkPool(const ThunkBlock& reserve) : block_(&reserve) {}

  // The first of `count` adjacent thunks, which alone gets a closure. Null if the reserve is used
  // up and the process may not make memory executable.
  Entry add(void* context, uintptr_t number, size_t count = 1);

 private:
  const ThunkBlock* block_;
  size_t used_ = 0;
};

}  // namespace latebind::detail::dispatch
