/* Each function gives its arguments back. */
#include "registers.h"

#include <errno.h>
#include <string.h>

#define ALL(name) name##0, name##1, name##2, name##3, name##4, name##5, name##6, name##7, name##8

Large echo_scalars(NINE(long, i), NINE(double, d)) {
  const Large all = {{ALL(i), ALL(d)}};
  return all;
}

#define ECHO(Type)                               \
  void echo_##Type(double* out, NINE(Type, v)) { \
    const Type all[] = {ALL(v)};                 \
    memcpy(out, all, sizeof(all));               \
  }

ECHO(Doubles2)

int echo_errno(void) { return errno; }

#ifdef __x86_64__
__attribute__((target("avx"))) ECHO(Doubles4) __attribute__((target("avx512f"))) ECHO(Doubles8)

    __attribute__((naked)) int echo_vector_count(void) {
  __asm__("movzbl %al, %eax; ret");
}
#endif
