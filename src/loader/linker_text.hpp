#pragma once

#include <string>

namespace latebind::detail::loader {

// Copies a name out of the dynamic linker's records. Not by strlen or memcpy: a host's TSan watches
// those, and cannot see the lock that orders them after another thread's dlopen.
__attribute__((no_sanitize("thread"), noinline)) inline std::string copy_from_linker(
    const volatile char* name) {
  std::string copy;
  for (char letter = *name; letter != '\0'; letter = *++name) copy += letter;
  return copy;
}

}  // namespace latebind::detail::loader
