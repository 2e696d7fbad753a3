// The built-in gemm beside one-thread OpenBLAS, in turns within one process.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <latebind/latebind.hpp>
#include <vector>

namespace {

constexpr int column_major = 102;
constexpr int no_transpose = 111;

template <class Real, class Gemm>
void compare(const char* name, Gemm builtin, Gemm openblas, int m, int n, int k) {
  const std::vector<Real> a(static_cast<size_t>(m) * k, Real{0.5});
  const std::vector<Real> b(static_cast<size_t>(k) * n, Real{0.25});
  std::vector<Real> c(static_cast<size_t>(m) * n);
  const double operations = 2.0 * m * n * k;
  const int repeats = 1 + static_cast<int>(1e9 / operations);
  const auto speed = [&](Gemm gemm) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) {
      gemm(column_major, no_transpose, no_transpose, m, n, k, 1, a.data(), m, b.data(), k, 0,
           c.data(), m);
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    return 1e-9 * operations * repeats / seconds.count();
  };
  std::array<std::array<double, 2>, 7> rounds{};
  for (auto& [ratio, theirs] : rounds) {
    theirs = speed(openblas);
    ratio = speed(builtin) / theirs;
  }
  std::sort(rounds.begin(), rounds.end());
  const auto [ratio, theirs] = rounds[rounds.size() / 2];
  std::printf("%s %d x %d x %d: %.2fx of %.0f GFLOP/s\n", name, m, n, k, ratio, theirs);
}

}  // namespace

int main() try {
  latebind::switch_blas("openblas");
  latebind::set_blas_threads(1);
  const latebind_blas_table& theirs = latebind::blas_table();
  const latebind_blas_table& ours = latebind::open_blas("builtin");
  for (const auto [m, n, k] :
       {std::array{64, 64, 64}, {512, 512, 512}, {2048, 2048, 2048}, {2048, 16, 2048}}) {
    compare<float>("sgemm", ours.cblas_sgemm, theirs.cblas_sgemm, m, n, k);
    compare<double>("dgemm", ours.cblas_dgemm, theirs.cblas_dgemm, m, n, k);
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
