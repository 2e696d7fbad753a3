/* The fake provider is an NCCL and a CUDA driver in one library, which is built once. A test copies
 * it, hides the functions that the copy should lack, and writes its settings into the copy. */
#pragma once

#include <stdlib.h>

/* "VERSION RESULT BANNER": the version code, what the driver's calls return, and any text. */
extern const char fake_settings[] __attribute__((visibility("hidden")));

static inline int fake_setting(int position) {
  char* rest = (char*)fake_settings;
  long value = 0;
  while (position-- >= 0) value = strtol(rest, &rest, 10);
  return (int)value;
}

#define VERSION fake_setting(0)
#define RESULT fake_setting(1)
