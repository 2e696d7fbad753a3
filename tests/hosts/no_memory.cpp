// Fails the first allocation of a first call, then the second, and so on until the call succeeds.
#include <nccl.h>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {
long allocations_left = -1;
}

void* operator new(size_t bytes) {
  if (allocations_left == 0) throw std::bad_alloc();
  --allocations_left;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

int main() {
  int version = 0;
  long failures = 0;
  for (; allocations_left = failures, ncclGetVersion(&version) != ncclSuccess; ++failures) {
    allocations_left = 0;
    if (*ncclGetLastError(nullptr) == '\0') return 1;
  }
  std::printf("%d after %s failures\n", version, failures > 20 ? "many" : "few");
}
