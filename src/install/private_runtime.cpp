// Goes with the static library's private copy of libstdc++, which allocates a reserve for
// exceptions as it loads. From the heap, each dlclose would leak that, so it gets static storage
// instead.
#include <cstddef>

namespace {

alignas(std::max_align_t) char reserve[80 << 10];
bool is_reserve_on_offer = true;

// This runs after the runtime's constructors, which are linked ahead of it.
[[gnu::constructor]] void end_offer() { is_reserve_on_offer = false; }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names that --wrap=malloc gives
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) {
  if (!is_reserve_on_offer || bytes > sizeof(reserve)) return __real_malloc(bytes);
  is_reserve_on_offer = false;
  return reserve;
}
// NOLINTEND(bugprone-reserved-identifier)
