// Prints the built-in BLAS's peak allocation in MB on large products, and the number of threads.
#include <cblas.h>
#include <malloc.h>
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

namespace {
size_t in_use = 0;
size_t peak = 0;
}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names that --wrap gives
extern "C" void* __real_malloc(size_t bytes);
extern "C" void __real_free(void* memory);
extern "C" void* __wrap_malloc(size_t bytes) {
  void* memory = __real_malloc(bytes);
  peak = std::max(peak, in_use += malloc_usable_size(memory));
  return memory;
}
extern "C" void __wrap_free(void* memory) {
  in_use -= malloc_usable_size(memory);
  __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier)

int main() {
  constexpr int large = 3000;
  const std::complex<double> one = 1;
  std::vector<std::complex<double>> input(size_t{large} * large);
  std::vector<std::complex<double>> output(input.size());
  const auto* halves = reinterpret_cast<const uint16_t*>(input.data());
  const size_t before = peak = in_use;
  for (const auto [m, n, k] : {std::array{2, large, large}, {large, 2, large}, {large, large, 2}}) {
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, input.data(), m,
                input.data(), k, &one, output.data(), m);
    cblas_sbgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, halves, m, halves, k, 1,
                 reinterpret_cast<float*>(output.data()), m);
  }
  cblas_zhemm(CblasColMajor, CblasLeft, CblasUpper, large, 2, &one, input.data(), large,
              input.data(), large, &one, output.data(), large);
  const double megabytes = static_cast<double>(peak - before) / 1e6;
  const std::filesystem::directory_iterator threads("/proc/self/task");
  std::printf("%g %td\n", megabytes, std::distance(threads, {}));
}
