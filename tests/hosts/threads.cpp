// First calls from several threads, in a host that may have a sanitizer, a malloc or an spdlog.
#include <cblas.h>
#include <array>
#include <cstdio>
#include <latebind/latebind.hpp>
#include <thread>
#include <vector>

#ifdef WITH_SPDLOG
#  include <spdlog/spdlog.h>
#endif

int main() {
#ifdef WITH_SPDLOG
  spdlog::set_pattern("host: %v");
  spdlog::info("spdlog {}.{}", SPDLOG_VER_MAJOR, SPDLOG_VER_MINOR);
#endif
  std::array<double, 4> values{1, 2, 3, 4};
  std::vector<std::thread> threads;
  threads.reserve(values.size());
  for (double& value : values) {
    threads.emplace_back([x = &value] {
      *x = cblas_ddot(1, x, 1, x, 1);
      if (std::string(latebind::blas().report().text).empty()) *x = 0;
      if (std::string(latebind::lapack().report().text).empty()) *x = 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("%g by %s\n", values[0] + values[1] + values[2] + values[3],
              latebind::blas().report().provider);
#ifdef WITH_SPDLOG
  spdlog::info("has a latebind logger: {}", spdlog::get("latebind") != nullptr);
#endif
}
