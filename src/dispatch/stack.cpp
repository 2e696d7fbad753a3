#include "dispatch/stack.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <memory>

#include "dispatch/thunks.hpp"

namespace latebind::detail::dispatch {

void call_on_stack(const void* argument, void (*function)(const void*), void* top)
    LATEBIND_IN_ASSEMBLY(call_on_stack);

namespace {

constexpr size_t enough_stack = 128 << 10;
constexpr size_t temporary_stack = 1 << 20;

// 0 on a stack that the program made itself, as for a coroutine.
size_t stack_left() {
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  // These random bytes are near the top of the main thread's stack, for which pthread_getattr_np
  // would read /proc.
  const uintptr_t used = getauxval(AT_RANDOM) - here;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const size_t main_bytes = std::min<size_t>(limit.rlim_cur, 64 << 20);
  if (used < main_bytes) return main_bytes - used;

  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* bottom = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  const uintptr_t left = here - reinterpret_cast<uintptr_t>(bottom);
  return left < bytes ? left : 0;
}

}  // namespace

void with_enough_stack(const std::function<void()>& work) {
  if (stack_left() >= enough_stack) return work();
  void* memory = mmap(nullptr, temporary_stack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [](void* stack) { munmap(stack, temporary_stack); };
  const std::unique_ptr<void, decltype(unmap)> stack(memory);
  mprotect(memory, getpagesize(), PROT_NONE);
  const auto run = [](const void* what) { (*static_cast<const std::function<void()>*>(what))(); };
  call_on_stack(&work, run, static_cast<char*>(memory) + temporary_stack);
}

}  // namespace latebind::detail::dispatch
