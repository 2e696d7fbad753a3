#pragma once

namespace latebind::detail::cli {

struct BenchOptions {
  int size = 1024;
  // 0 leaves each provider its default.
  int threads = 0;
  int timeout_seconds = 60;
};

// Times gemm on every BLAS that is found, and on the built-in one. 0 if any could be timed, else 1.
int run_blas_bench(const BenchOptions& options);

}  // namespace latebind::detail::cli
