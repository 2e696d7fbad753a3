// Calls before every other static constructor, and after every other destructor.
#include <cblas.h>
#include <nccl.h>
#include <cstdio>
#include <string_view>

namespace {

void call(const char* when) {
  const double x = 3;
  const bool is_explained = !std::string_view(ncclGetErrorString(ncclGroupStart())).empty();
  std::printf("%s %g %d\n", when, cblas_ddot(1, &x, 1, &x, 1), is_explained ? 1 : 0);
}

struct Static {
#ifndef FIRST_CALL_AT_EXIT
  Static() { call("constructor"); }
#endif
  ~Static() { call("destructor"); }
};

[[gnu::init_priority(101)]] const Static object;

[[gnu::destructor(101)]] void last() { call("last"); }

}  // namespace

int main() {}
