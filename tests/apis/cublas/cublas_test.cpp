#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>
#include <latebind/cublas_table.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <thread>

#ifdef __SANITIZE_ADDRESS__
#  include <sanitizer/lsan_interface.h>
#endif

#include "support/checks.hpp"
#include "test_config.hpp"

namespace {

namespace fs = std::filesystem;
using latebind::cublas;

std::string version_flags(int major, int minor) {
  return "-DMAJOR=" + std::to_string(major) + " -DMINOR=" + std::to_string(minor);
}

std::string fake_lt(const std::string& folder, int major, int minor) {
  return build_library(folder + "/libcublasLt.so." + std::to_string(major), "cublas.c",
                       "-DLT " + version_flags(major, minor));
}

// As in a wheel, it has a RUNPATH, which LD_LIBRARY_PATH outranks.
std::string fake_pair(const std::string& folder, int major, int minor = 0) {
  const std::string link =
      " -Wl,--no-as-needed,--enable-new-dtags,-rpath,'$ORIGIN' " + fake_lt(folder, major, minor);
  return build_library(folder + "/libcublas.so." + std::to_string(major), "cublas.c",
                       version_flags(major, minor) + link);
}

std::string real_cublas() {
  const char* file = "/usr/local/cuda/lib64/libcublas.so.13";
  return fs::exists(file) && !TEST_IS_EMULATED ? file
                                               : conda_path("cublas-13.3/lib/libcublas.so.13");
}

}  // namespace

TEST_CASE("with no cuBLAS, calls are not initialised and the status string says why") {
  set("LATEBIND_CUBLAS", path("absent/"));
  CHECK(afresh([] {
          cublasHandle_t handle = nullptr;
          cublasLtHandle_t light = nullptr;
          CHECK(cublasCreate(&handle) == CUBLAS_STATUS_NOT_INITIALIZED);
          CHECK(cublasLtCreate(&light) == CUBLAS_STATUS_NOT_INITIALIZED);
          CHECK(cublasSscal_64(handle, 0, nullptr, nullptr, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
          CHECK_CONTAINS(latebind_last_error(), "cublasSscal_v2_64 cannot be called");
          CHECK_CONTAINS(cublasGetStatusString(CUBLAS_STATUS_NOT_INITIALIZED),
                         "no libcublas.so.13 or libcublas.so.12");
          CHECK(cublasLtGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED) ==
                std::string("CUBLAS_STATUS_NOT_SUPPORTED"));
          CHECK_FALSE(cublas().available());
        }).empty());
}

TEST_CASE("with no cuBLAS, a function that has no status warns and gives no answer") {
  set("LATEBIND_CUBLAS", "none");
  const std::string log = afresh([] {
    const auto& table = latebind::cublas_table();
    CHECK(std::isnan(table.legacy_cublasSnrm2(0, nullptr, 1)));
    CHECK(table.legacy_cublasGetError() == CUBLAS_STATUS_NOT_INITIALIZED);
  });
  CHECK_CONTAINS(log, "cublasSnrm2 cannot be called");
}

TEST_CASE("a function that the library lacks is not supported, and one warning names it") {
  use_fake_driver();
  set("LATEBIND_CUBLAS", fake_pair("old", 12, 1));
  const std::string log = afresh([] {
    cublasHandle_t handle = nullptr;
    CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    for (int round = 0; round < 2; ++round) {
      CHECK(cublasSetEmulationStrategy(handle, {}) == CUBLAS_STATUS_NOT_SUPPORTED);
    }
    CHECK_FALSE(cublas().has_function("cublasSetEmulationStrategy"));
  });
  CHECK_CONTAINS(log, "cublasSetEmulationStrategy is missing from cublas 12.1.0 at " + path("old"));
  CHECK(std::ranges::count(log, '\n') == 1);
}

TEST_CASE("a precision that is given as a data type follows the handle's math mode") {
  use_fake_driver();
  set("LATEBIND_CUBLAS", fake_pair("lib", 13));
  const auto compute_type = [](int mode, cudaDataType precision) {
    std::array<int, 2> last{};
    const cublasStatus_t status =
        cublasGemmEx(reinterpret_cast<cublasHandle_t>(&mode), CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1,
                     nullptr, nullptr, precision, 1, nullptr, precision, 1, nullptr, last.data(),
                     precision, 1, precision, CUBLAS_GEMM_ALGO7);
    return status == CUBLAS_STATUS_SUCCESS && last[1] == 7 ? last[0] : -status;
  };
  CHECK(compute_type(CUBLAS_DEFAULT_MATH, CUDA_C_64F) == CUBLAS_COMPUTE_64F);
  CHECK(compute_type(CUBLAS_PEDANTIC_MATH, CUDA_R_32I) == CUBLAS_COMPUTE_32I_PEDANTIC);
  CHECK(compute_type(CUBLAS_PEDANTIC_MATH + 16, CUDA_R_16F) == CUBLAS_COMPUTE_16F_PEDANTIC);
  CHECK(compute_type(CUBLAS_DEFAULT_MATH, CUDA_R_8I) == -CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_CASE("cuBLAS is found in a toolkit, in the wheels of 12 and 13, and in conda") {
  struct Layout {
    const char *variable, *folder;
    int major;
  };
  for (const Layout& layout :
       {Layout{"CUDA_HOME", "targets/x86_64-linux/lib", 13},
        {"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib", 13},
        {"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cublas/lib", 12},
        {"CONDA_PREFIX", "lib", 12}}) {
    const std::string root = layout.variable + std::to_string(layout.major);
    const std::string file = fake_pair(root + "/" + layout.folder, layout.major);
    afresh([&] {
      set(layout.variable, path(root));
      CHECK(cublas().path() == file);
    });
  }
}

TEST_CASE(
    "a major version that the driver cannot run, or latebind does not know, is never loaded") {
  use_fake_driver(12080);
  const std::array files{fake_pair("a", 11), fake_pair("a", 14), fake_pair("a", 13),
                         fake_pair("a", 12)};
  set("LATEBIND_CUBLAS", files[0] + "," + files[1] + "," + path("a"));
  CHECK(result_at(cublas(), files[0]) == "too_old");
  CHECK(result_at(cublas(), files[1]) == "wrong_abi");
  CHECK(result_at(cublas(), files[2]) == "no_driver");
  CHECK(cublas().path() == files[3]);
  CHECK(cublas().available());
}

TEST_CASE("a cuBLASLt that the host has loaded brings its own cuBLAS, and is forced on no other") {
  const std::string first = fake_pair("first", 13, 1);
  const std::string hosts = fake_pair("hosts", 13, 2);
  REQUIRE(dlopen(path("hosts/libcublasLt.so.13").c_str(), RTLD_NOW) != nullptr);
  set("CUDA_HOME", path("first"));
  afresh([&] { CHECK(cublas().path() == hosts); });

  set("LATEBIND_CUBLAS", first);
  CHECK(result_at(cublas(), first) == "missing_dependency");
  CHECK_CONTAINS(attempt_at(cublas(), first).reason,
                 "has loaded " + path("hosts/libcublasLt.so.13"));
}

TEST_CASE("a copy of its own cuBLASLt will do, and a cuBLAS with none beside it is rejected") {
  const std::string whole = fake_pair("whole", 13);
  const std::string lone = write_file("lone/libcublas.so.13", read_file(whole));
  const std::string copy =
      write_file("copy/libcublasLt.so.13", read_file(path("whole/libcublasLt.so.13")));
  REQUIRE(dlopen(copy.c_str(), RTLD_NOW) != nullptr);
  set("LATEBIND_CUBLAS", lone + "," + whole);
  CHECK_CONTAINS(attempt_at(cublas(), lone).reason, "is not beside it");
  CHECK(cublas().path() == whole);
  CHECK(cublas().detail("cublaslt") == copy);
}

TEST_CASE("a real cuBLAS is not paired with the loaded cuBLASLt of another real release") {
  const std::string file = conda_path("cublas-12.0/lib/libcublas.so.12");
  REQUIRE(dlopen(conda_path("cublas-12.9/lib/libcublasLt.so.12").c_str(), RTLD_NOW) != nullptr);
  set("LATEBIND_CUBLAS", file + ",auto");
  CHECK(result_at(cublas(), file) == "missing_dependency");
  CHECK(cublas().version().starts_with("12.9."));
}

TEST_CASE("a cuBLASLt that is cut short is named, and nothing crashes") {
  const std::string file = fake_pair("lib", 13);
  fs::resize_file(path("lib/libcublasLt.so.13"), 5000);
  set("LATEBIND_CUBLAS", file);
  CHECK_CONTAINS(attempt_at(cublas(), file).reason, "libcublasLt.so.13 (truncated");
}

TEST_CASE("a driver or an NVRTC that is cut short, and that cuBLAS would open, crashes nothing") {
  for (const auto& [soname, major] : {std::pair{"libcuda.so.1", 13}, {"libnvrtc.so", 12}}) {
    const std::string folder = std::to_string(major);
    const std::string file = fake_pair(folder, major);
    const std::string opened = fake_driver(folder + "/" + soname);
    fs::resize_file(opened, 5000);
    build_library(folder + "/libcublasLt.so." + std::to_string(major), "cublas.c",
                  "-DLT " + version_flags(major, 0) + test::quoted("-DOPENS=\"" + opened + "\""));
    set("LATEBIND_CUDA", "none");
    set("LATEBIND_CUBLAS", file);
    afresh([&] { CHECK_CONTAINS(attempt_at(cublas(), file).reason, opened + " (truncated"); });
  }
}

TEST_CASE(
    "an old cuBLAS leaves no cuBLASLt behind for the newer one, however many threads search") {
  set("LATEBIND_CUBLAS", fake_pair("old", 13, 0) + "," + fake_pair("new", 13, 1));
  cublas().set_minimum_version("13.1");
  for (int round = 0; round < 20; ++round) {
    afresh([] {
      std::array<std::jthread, 8> threads;
      for (auto& thread : threads)
        thread = std::jthread([] { CHECK(cublas().version() == "13.1.0"); });
      threads = {};
      CHECK_FALSE(is_resident(path("old/libcublasLt.so.13")));
    });
  }
}

TEST_CASE("with no driver the real cuBLAS tells its version, and says why it cannot work") {
  set("LATEBIND_CUDA", "none");
  set("LATEBIND_CUBLAS", real_cublas());
  int major = 0;
  CHECK(cublasGetProperty(MAJOR_VERSION, &major) == CUBLAS_STATUS_SUCCESS);
  CHECK(major == 13);
  CHECK(cublasLtGetVersion() / 10000 == 13);
  CHECK(cublas().report().status == LATEBIND_LOADED);
  CHECK_FALSE(cublas().available());
  CHECK_CONTAINS(cublasGetStatusString(CUBLAS_STATUS_NOT_INITIALIZED), "there is no CUDA driver");
  for (const char* name : {"cublasZgemm3m_64", "cublasLtMatmul", "cublasXtDgemm", "cublasSgemm"}) {
    CHECK(cublas().has_function(name));
  }
}

TEST_CASE("the real cuBLAS 12.0 serves what it has, and refuses what came later") {
#ifdef __SANITIZE_ADDRESS__
  // As it loads, this release opens and closes NVRTC, which leaks.
  const __lsan::ScopedDisabler disabler;
#endif
  set("LATEBIND_LOG", "off");
  set("LATEBIND_CUBLAS", conda_path("cublas-12.0"));
  CHECK(cublas().version() == "12.0.1");
  cublasLtMatmulDescOpaque_t descriptor;
  CHECK(cublasLtMatmulDescInit(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F) ==
        CUBLAS_STATUS_SUCCESS);
  cublasLtEmulationDesc_t emulation = nullptr;
  CHECK(cublasLtEmulationDescCreate(&emulation) == CUBLAS_STATUS_NOT_SUPPORTED);
}
