/* Handlers for marked.S, in a library that needs no C runtime: Debian's is not marked for CET or
 * BTI, and would unmark the rest. */
#include <stddef.h>

#pragma GCC visibility push(hidden)
extern char latebind_marked_first_calls[], latebind_marked_failing_calls[];
extern char latebind_redirect[], latebind_serve[];
char latebind_marked_api;

static long twice(long value) { return 2 * value; }

static void* thunk(char* block, size_t index) { return block + 32 + 16 * index; }

void* latebind_first_call(void* api, size_t index) {
  (void)api;
  return index == 0 ? (void*)twice : thunk(latebind_marked_failing_calls, index);
}

void latebind_failing_call(void* api, size_t index, long* frame) {
  frame[2] = api == &latebind_marked_api ? -(long)index : 0;
}
#pragma GCC visibility pop

/* Where a call jumps indirectly, after its entry point. */
void* jump_target(size_t number) {
  void* const all[] = {thunk(latebind_marked_first_calls, 0), thunk(latebind_marked_first_calls, 1),
                       thunk(latebind_marked_failing_calls, 1), latebind_redirect, latebind_serve};
  return number < sizeof(all) / sizeof(*all) ? all[number] : NULL;
}
