// Also run under TSan.
#include <cblas.h>
#include <lapacke.h>
#include <mpi.h>
#include <nccl.h>
#include <array>
#include <barrier>
#include <thread>
#include <vector>

#include "support/checks.hpp"

namespace {

constexpr int thread_count = 16;

// Several times over, because a race needs luck.
void race(
    const std::function<void(int)>& body, const std::function<void()>& afterwards = [] {}) {
  for (int round = 0; round < 10; ++round) {
    afresh([&] {
      std::barrier start(thread_count);
      std::vector<std::jthread> threads;
      threads.reserve(thread_count);
      for (int index = 0; index < thread_count; ++index) {
        threads.emplace_back([&, index] {
          start.arrive_and_wait();
          body(index);
        });
      }
      threads.clear();
      afterwards();
    });
  }
}

}  // namespace

TEST_CASE("sixteen threads make the first BLAS call at once, past a bad file") {
  write_file("bad/libblas.so.3", "");
  const std::string good = system_library("blas/libblas.so.3");
  set("LD_LIBRARY_PATH", path("bad") + ":" + good.substr(0, good.rfind('/')));
  std::atomic<int> warnings = 0;
  auto count = [&](latebind::LogLevel, std::string_view) { CHECK(++warnings == 1); };
  latebind::set_log_callback(count);
  std::atomic<const latebind::Report*> first_report = nullptr;
  race(
      [&](int index) {
        const double x = index;
        for (int call = 0; call < 100; ++call) CHECK(cblas_ddot(1, &x, 1, &x, 1) == x * x);
        const latebind::Report* expected = nullptr;
        const latebind::Report* own = &latebind::blas().report();
        CHECK((first_report.compare_exchange_strong(expected, own) || expected == own));
      },
      [&] { CHECK(warnings == 1); });
}

TEST_CASE("sixteen threads make the first NCCL call at once, and are refused at once") {
  use_fake_driver();
  set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 21403));
  race([](int) {
    int version = 0;
    CHECK(ncclGetVersion(&version) == ncclSuccess);
    CHECK(version == 21403);
    CHECK(ncclCommResume(nullptr) == ncclInvalidUsage);
    CHECK_CONTAINS(ncclGetLastError(nullptr), "ncclCommResume needs");
  });
}

TEST_CASE("sixteen threads make the first MPI call at once") {
  set("LATEBIND_MPI", system_library("libmpi.so.40"));
  race([](int) {
    int flag = -1;
    CHECK(MPI_Initialized(&flag) == MPI_SUCCESS);
    CHECK(flag == 0);
  });
}

TEST_CASE("threads change the settings while others search and find nothing") {
  set("LATEBIND_NCCL", "/nowhere");
  race([](int index) {
    if (index % 2 == 0) latebind::nccl().add_folder("/folder" + std::to_string(index));
    CHECK(ncclGroupStart() == ncclSystemError);
    CHECK_CONTAINS(ncclGetLastError(nullptr), "/nowhere");
  });
}

TEST_CASE("the provider is switched under calls in flight") {
  system_library("blas64/libblas64.so.3");
  const std::array<std::string, 3> selections{system_library("blas/libblas.so.3"), "builtin",
                                              "libblas64.so.3"};
  set("LATEBIND_BLAS", "builtin");
  race([&](int index) {
    constexpr int n = 20;
    const std::vector<double> ones(size_t{n} * n, 1);
    for (int call = 0; call < 20; ++call) {
      if (index < 2) latebind::switch_blas(selections[(call + index) % 3]);
      std::vector<double> product(ones.size());
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, ones.data(), n,
                  ones.data(), n, 0, product.data(), n);
      CHECK(product == std::vector<double>(ones.size(), n));
    }
  });
}

TEST_CASE("sixteen threads make the first LAPACK call at once, and bind BLAS and LAPACKE with it") {
  system_library("liblapacke.so.3");
  system_library("lapack/liblapack.so.3");
  set("LATEBIND_BLAS", "reference");
  set("LATEBIND_LAPACK", "reference");
  race([](int index) {
    double square = (index + 1) * (index + 1);
    CHECK(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', 1, &square, 1) == 0);
    CHECK(square == index + 1);
  });
}
