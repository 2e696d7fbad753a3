/* Linked into a library, gives it the fault or habit that a macro names. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* -DON_LOAD=statement */
#ifdef ON_LOAD
#  include <latebind/latebind.h>
__attribute__((constructor)) static void on_load(void) { ON_LOAD; }
#endif

/* Tells the test that loading has begun, and ends much later. */
#ifdef SLOW_LOAD
int has_loaded;
__attribute__((constructor)) static void load_slowly(void) {
  fclose(fopen(SLOW_LOAD, "w"));
  usleep(300000);
  has_loaded = 1;
}
#endif

#ifdef STATIC_TLS
static __thread char block[STATIC_TLS] __attribute__((tls_model("initial-exec")));
char* static_tls_block(void) { return block; }
#endif

/* -DPROVIDES=name and -DNEEDS=name make one library depend on another. */
#ifdef PROVIDES
int PROVIDES(void) { return VALUE; }
#endif
#ifdef NEEDS
int NEEDS(void);
int call_needed(void) { return NEEDS(); }
#endif

/* -DHOLLOW=name, with -DINSTEAD=statement, replaces a routine. */
#ifdef HOLLOW
double HOLLOW(void) {
  INSTEAD;
  return 0;
}
#endif

#ifdef FLEXIBLAS_OVER
void flexiblas_get_version(int* major, int* minor, int* patch) { *major = *minor = *patch = 3; }
int flexiblas_current_backend(char* name, size_t size) {
  return snprintf(name, size, FLEXIBLAS_OVER);
}
#endif

/* -DALL_REDUCE=statement replaces the fake provider's. */
#ifdef ALL_REDUCE
int ncclAllReduce(void) {
  ALL_REDUCE;
  return 0;
}
#endif

#ifdef NUMBERED_DASUM
double cblas_dasum(void) { return NUMBERED_DASUM; }
#endif
