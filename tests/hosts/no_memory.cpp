// Fails the first allocation of a first call, then the second, and so on until the call succeeds.
#include <nccl.h>
#include <cstdio>
#include <cstdlib>

namespace {
long allocations_left = -1;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names that --wrap=malloc gives
extern "C" void* __real_malloc(size_t bytes);
extern "C" void* __wrap_malloc(size_t bytes) {
  if (allocations_left == 0) return nullptr;
  --allocations_left;
  return __real_malloc(bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

int main() {
  int version = 0;
  long failures = 0;
  for (; allocations_left = failures, ncclGetVersion(&version) != ncclSuccess; ++failures) {
    allocations_left = 0;
    if (*ncclGetLastError(nullptr) == '\0') return 1;
  }
  std::printf("%d after %s failures\n", version, failures > 20 ? "many" : "few");
}
