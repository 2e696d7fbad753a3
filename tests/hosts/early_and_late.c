/* Calls latebind with no memory to be had, from the program's first constructor and last
 * destructor. */
#include <latebind/latebind.h>
#include <stdio.h>

static int is_exhausted;

/* NOLINTBEGIN(bugprone-reserved-identifier): the names that --wrap=malloc gives */
void* __real_malloc(size_t bytes);
void* __wrap_malloc(size_t bytes) { return is_exhausted ? NULL : __real_malloc(bytes); }
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((constructor(101), destructor(101))) static void ask(void) {
  is_exhausted = 1;
  const int status = latebind_add_folder(latebind_nccl(), "/a/folder/with/a/long/name");
  is_exhausted = 0;
  puts(status == LATEBIND_ERROR_NO_MEMORY ? "no memory" : "another result");
}

int main(void) { return 0; }
