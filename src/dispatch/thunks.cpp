#include "dispatch/thunks.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <new>
#include <utility>

namespace latebind::detail::dispatch {
namespace {

const Target& target_of(const ThunkBlock& block) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<const Target*>(reinterpret_cast<uintptr_t>(&block) + block.distance);
}

// The same code in new pages, followed by a Target and closures of its own.
const ThunkBlock* copy_of(const ThunkBlock& block) {
  const size_t page = getpagesize();
  const size_t used_bytes = sizeof(block) + block.count * ThunkBlock::thunk_bytes;
  const size_t code_bytes = (used_bytes + page - 1) / page * page;
  const size_t bytes = code_bytes + sizeof(Target) + block.count * sizeof(Closure);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();

  auto* code = static_cast<char*>(memory);
  auto* copy = static_cast<ThunkBlock*>(std::memcpy(code, &block, used_bytes));
  copy->distance = code_bytes;
  auto* target = new (code + code_bytes) Target(target_of(block));
  target->context = target + 1;
  __builtin___clear_cache(code, code + used_bytes);
  if (mprotect(code, code_bytes, PROT_READ | PROT_EXEC) == 0) return copy;
  munmap(memory, bytes);
  return nullptr;
}

}  // namespace

Entry ThunkPool::add(void* context, uintptr_t number, size_t count) {
  if (used_ + count > block_->count) {
    const ThunkBlock* copy = copy_of(*block_);
    if (copy == nullptr) return nullptr;
    block_ = copy;
    used_ = 0;
  }
  Closure& closure = static_cast<Closure*>(target_of(*block_).context)[used_];
  closure.number = number;
  closure.context.store(context, std::memory_order_release);
  return (*block_)[std::exchange(used_, used_ + count)];
}

}  // namespace latebind::detail::dispatch
