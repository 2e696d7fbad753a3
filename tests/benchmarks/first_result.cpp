// A C++ program that makes one BLAS call and reports when it had the result.
#include <cblas.h>
#include <dlfcn.h>
#include <unistd.h>
#include <chrono>
#include <vector>

int main() {
#ifdef BARE_DLOPEN
  const auto cblas_ddot =
      reinterpret_cast<decltype(&::cblas_ddot)>(dlsym(dlopen(BARE_DLOPEN, RTLD_NOW), "cblas_ddot"));
#endif
  const std::vector<double> x{3, 4};
  if (cblas_ddot(2, x.data(), 1, x.data(), 1) != 25) return 1;
  const auto now = std::chrono::steady_clock::now();
  return write(STDOUT_FILENO, &now, sizeof(now)) == sizeof(now) ? 0 : 1;
}
