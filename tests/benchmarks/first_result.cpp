// A C++ program that makes one BLAS call and reports when it had the result.
#include <cblas.h>
#include <unistd.h>
#include <chrono>
#include <vector>

int main() {
  const std::vector<double> x{3, 4};
  if (cblas_ddot(2, x.data(), 1, x.data(), 1) != 25) return 1;
  const auto now = std::chrono::steady_clock::now();
  return write(STDOUT_FILENO, &now, sizeof(now)) == sizeof(now) ? 0 : 1;
}
