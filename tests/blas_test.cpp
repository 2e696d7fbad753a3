#include <cblas.h>
#include <dlfcn.h>
#include <latebind/blas_table.h>
#include <array>
#include <cmath>
#include <complex>
#include <csignal>

#include "support/checks.hpp"

// As programs declare it: without the hidden lengths.
extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*);

using latebind::blas;

namespace {

void check_results() {
  const std::array<double, 6> a{1, 2, 3, 4, 5, 6};
  const std::array<double, 6> b{7, 8, 9, 10, 11, 12};
  const int one = 1;
  const int two = 2;
  const int three = 3;
  const double alpha = 2;
  const double beta = -1;

  std::array<double, 4> c{1, 1, 1, 1};
  dgemm_("T", "N", &two, &two, &three, &alpha, a.data(), &three, b.data(), &three, &beta, c.data(),
         &two);
  CHECK(c == std::array<double, 4>{99, 243, 135, 333});
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 3, 1, a.data(), 3, b.data(), 2, 0,
              c.data(), 2);
  CHECK(c == std::array<double, 4>{58, 64, 139, 154});
  CHECK(cblas_ddot(3, a.data(), 2, b.data(), -1) == 1 * 9 + 3 * 8 + 5 * 7);
  CHECK(cblas_idamax(6, a.data(), 1) == 5);

  const std::complex<float> x{1, 2};
  const std::complex<float> y{3, 4};
  std::complex<float> product;
  cblas_cdotu_sub(1, &x, 1, &y, 1, &product);
  CHECK(product == x * y);
  const latebind_complex_float conjugated = latebind::blas_table().cdotc_(&one, &x, &one, &y, &one);
  CHECK(std::complex(conjugated.real, conjugated.imag) == std::conj(x) * y);
}

void check_provider(const std::string& file, std::string_view provider) {
  afresh([&] {
    set("LATEBIND_BLAS", file);
    check_results();
    CHECK(blas().provider() == provider);
  });
}

}  // namespace

TEST_CASE("OpenBLAS gives right results") {
  check_provider(system_library("libopenblas.so.0"), "openblas");
  check_provider(system_library("openblas-pthread/libblas.so.3"), "openblas");
}

TEST_CASE("reference BLAS gives right results") {
  check_provider(system_library("blas/libblas.so.3"), "reference");
}

TEST_CASE("BLIS and ATLAS give right results") {
  check_provider(system_library("libblis.so.4"), "blis");
  check_provider(system_library("blis-serial/libblas.so.3"), "blis");
  check_provider(system_library("atlas/libblas.so.3"), "atlas");
}

TEST_CASE("a native routine is the provider's own function") {
  const std::string file = system_library("libopenblas.so.0");
  set("LATEBIND_BLAS", file);
  const latebind_blas_table& table = latebind::blas_table();
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  CHECK(reinterpret_cast<void*>(table.sswap_) == dlsym(library, "sswap_"));
  CHECK(reinterpret_cast<void*>(table.cblas_ztrsm) == dlsym(library, "cblas_ztrsm"));
  CHECK(blas().version().starts_with("0.3."));
}

TEST_CASE("providers that would need an adapter are rejected and closed") {
  for (const auto& [name, result] : {std::pair{"libopenblas64.so.0", "wrong_abi"},
                                     {"blas64/libblas64.so.3", "wrong_abi"},
                                     {"libgslcblas.so.0", "missing_symbol"},
                                     {"libf77blas.so.3", "missing_symbol"}}) {
    const std::string file = system_library(name);
    const std::string expected = result;
    afresh([&] {
      set("LATEBIND_BLAS", file);
      CHECK(result_at(blas(), file) == expected);
      CHECK_FALSE(is_resident(file));
    });
  }
}

TEST_CASE("MKL is taken only with gfortran's conventions") {
  const std::string file = conda_path("mkl/lib/libmkl_rt.so");
  set("MKL_THREADING_LAYER", "SEQUENTIAL");
  afresh([&] {
    set("LATEBIND_BLAS", file);
    CHECK(result_at(blas(), file) == "wrong_abi");
  });
  set("MKL_INTERFACE_LAYER", "GNU");
  check_provider(file, "mkl");
}

TEST_CASE("an MKL without its other files is rejected before it can end the process") {
  const std::string file =
      write_file("libmkl_rt.so.3", read_file(conda_path("mkl/lib/libmkl_rt.so")));
  set("LATEBIND_BLAS", file);
  CHECK(result_at(blas(), file) == "missing_dependency");
  CHECK_CONTAINS(blas().report().text, "libmkl_core.so");
}

TEST_CASE("missing: a call aborts with the report, at any log level") {
  set("LATEBIND_LOG", "off");
  enter_empty_root();
  const Ending ending = in_child([] { cblas_dasum(0, nullptr, 1); });
  CHECK(ending.signal == SIGABRT);
  CHECK_CONTAINS(ending.error_output, "cblas_dasum cannot be called. BLAS: unavailable");
  CHECK_CONTAINS(ending.error_output, "libopenblas.so.0");
  CHECK_CONTAINS(ending.error_output, "default folder");
}

TEST_CASE("missing: the application's handler is told, and the call then yields NaN") {
  set("LATEBIND_BLAS", "none");
  int failures = 0;
  auto handler = [&](const latebind::Failure& failure) {
    ++failures;
    CHECK(std::string(failure.api) == "blas");
    CHECK(std::string(failure.function) == "cblas_dasum");
    CHECK_CONTAINS(failure.message, blas().report().text);
  };
  latebind::set_failure_handler(handler);
  CHECK(std::isnan(cblas_dasum(0, nullptr, 1)));
  CHECK(std::isnan(cblas_dasum(0, nullptr, 1)));
  CHECK(failures == 2);
}

TEST_CASE("a routine that the provider lacks goes to the failure handler") {
  set("LATEBIND_BLAS", system_library("libblis.so.4"));
  if (blas().has_function("cblas_dcabs1")) skip("this BLIS has cblas_dcabs1");
  const Ending ending = in_child([] { cblas_dcabs1(nullptr); });
  CHECK(ending.signal == SIGABRT);
  CHECK_CONTAINS(ending.error_output, "cblas_dcabs1 is missing from blis");
}
