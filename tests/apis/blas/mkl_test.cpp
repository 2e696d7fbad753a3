// libmkl_rt chooses its layers, and loads its parts, at its first call.
#include <cblas.h>
#include <dlfcn.h>
#include <lapacke.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "support/checks.hpp"

using latebind::blas;
using latebind::lapack;

namespace {

std::array<std::string, 2> releases() {
  return {conda_path("mkl-2021/lib/libmkl_rt.so.1"), conda_path("mkl/lib/libmkl_rt.so.3")};
}

template <class Function>
Function* function_of(const std::string& library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(library.c_str(), RTLD_NOW), name));
}

bool has_loaded(const std::string& part) { return contains(read_file("/proc/self/maps"), part); }

void link_gnu_openmp() {
  REQUIRE(dlopen(system_library("libgomp.so.1").c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr);
}

// Large enough for threads.
constexpr int order = 600;
constexpr size_t elements = size_t{order} * order;

void check_product() {
  const std::vector<double> ones(elements, 1);
  std::vector<double> product(elements);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, order, order, order, 1, ones.data(), order,
              ones.data(), order, 0, product.data(), order);
  CHECK(product == std::vector<double>(elements, order));
}

// (ones + order * identity) x = 2 * order has the solution 1.
void check_solution() {
  std::vector<double> matrix(elements, 1);
  for (size_t i = 0; i < order; ++i) matrix[i * (order + 1)] += order;
  std::vector<double> x(order, 2 * order);
  std::vector<int> pivots(order);
  REQUIRE(LAPACKE_dgesv(LAPACK_COL_MAJOR, order, 1, matrix.data(), order, pivots.data(), x.data(),
                        order) == 0);
  CHECK(std::ranges::count_if(x, [](double value) { return std::abs(value - 1) < 1e-9; }) == order);
}

// A copy of the installation, by links to all but libmkl_rt, which seeks its parts beside itself.
std::string copy_without(const std::string& runtime, const std::string& missing) {
  namespace fs = std::filesystem;
  const std::string folder = "without-" + missing + "-" + runtime.back() + "/";
  for (const fs::path& file : fs::directory_iterator(fs::path(runtime).parent_path())) {
    const std::string name = file.filename();
    if (name.starts_with(missing) || name.starts_with("libmkl_rt")) continue;
    fs::create_symlink(file, path(folder + name));
  }
  return write_file(folder + fs::path(runtime).filename().string(), read_file(runtime));
}

}  // namespace

TEST_CASE("beside GNU OpenMP, BLAS and LAPACK are right, and the environment is unchanged") {
  set("MKL_NUM_THREADS", "2");
  set("MKL_DYNAMIC", "FALSE");
  link_gnu_openmp();
  for (const std::string& runtime : releases()) {
    set("LATEBIND_BLAS", runtime);
    for (const auto check : {check_product, check_solution}) {
      CHECK(afresh([&] {
              check();
              CHECK(has_loaded("libmkl_gnu_thread"));
              CHECK(std::getenv("MKL_THREADING_LAYER") == nullptr);
            }) == "");
    }
  }
}

TEST_CASE("beside GNU OpenMP, a forked child can compute too") {
  set("MKL_NUM_THREADS", "2");
  set("MKL_DYNAMIC", "FALSE");
  link_gnu_openmp();
  set("LATEBIND_BLAS", releases().front());
  check_product();
  afresh([] {
    alarm(30);
    check_product();
    _exit(has_failed ? 1 : 0);
  });
}

TEST_CASE("the first call goes to the MKL that a question named, whatever is loaded meanwhile") {
  set("MKLROOT", conda_path("mkl"));
  CHECK(blas().provider() == "mkl");
  dlopen(system_library("libopenblas.so.0").c_str(), RTLD_NOW);
  check_product();
  CHECK(blas().provider() == "mkl");
}

TEST_CASE("an MKL that the address space has no room for is passed over until it has") {
  const std::string runtime = releases().front();
  set("LATEBIND_BLAS", runtime + ",builtin");
  with_address_space_for(150, [&] { CHECK(result_at(blas(), runtime) == "no_resources"); });
  CHECK(blas().version() == "2021.4");
}

TEST_CASE("a threading layer that the user or the host set is kept") {
  link_gnu_openmp();
  for (const std::string& runtime : releases()) {
    set("LATEBIND_BLAS", runtime);
    afresh([] {
      set("MKL_THREADING_LAYER", "Sequential");
      check_product();
      CHECK(has_loaded("libmkl_sequential"));
    });
    CHECK_CONTAINS(afresh([] {
                     set("MKL_THREADING_LAYER", "INTEL");
                     blas().load();
                   }),
                   "can give wrong results");
    afresh([&] {
      CHECK(blas().available());
      CHECK(function_of<int(int)>(runtime, "MKL_Set_Threading_Layer")(1) == 1);
      check_product();
      CHECK(blas().detail("threading") == "none");
    });
  }
}

TEST_CASE("an MKL that the host has already run on the wrong OpenMP is passed over") {
  link_gnu_openmp();
  const std::string runtime = releases().front();
  function_of<int()>(runtime, "MKL_Get_Max_Threads")();
  set("LATEBIND_BLAS", runtime + ",builtin");
  CHECK(result_at(blas(), runtime) == "wrong_abi");
  check_product();
}

TEST_CASE("after a question the host can still choose the interface layer") {
  for (const std::string& runtime : releases()) {
    afresh([&] {
      set("LATEBIND_BLAS", runtime);
      const std::string version(blas().version());
      CHECK(version.starts_with("202"));
      CHECK(lapack().version().starts_with("3."));
      CHECK(lapack().has_function("LAPACKE_dgesv"));
      constexpr int ilp64 = 1;
      CHECK(function_of<int(int)>(runtime, "MKL_Set_Interface_Layer")(ilp64) == ilp64);
      check_product();
      CHECK(blas().detail("integer_width") == "64");
      CHECK(blas().version() == version);
    });
  }
}

TEST_CASE("an MKL with a part missing works without it or is passed over") {
  for (const std::string& runtime : releases()) {
    for (const auto& [missing, provider] : {std::pair{"libmkl_core", "builtin"},
                                            {"libmkl_intel_lp64", "builtin"},
                                            {"libmkl_intel_thread", "mkl"},
                                            {"libiomp5", "mkl"},
                                            {"libmkl_def", ""}}) {
      const std::string part = missing;
      CAPTURE(part);
      set("LATEBIND_BLAS", copy_without(runtime, missing) + ",builtin");
      afresh([provider = std::string(provider)] {
        // Whether it needs the default kernel depends on the processor.
        const std::string answer(blas().provider());
        CHECK((provider.empty() || answer == provider));
        check_product();
        CHECK(blas().provider() == answer);
      });
    }
  }
}
