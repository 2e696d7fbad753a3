// Where libraries are found. Most cases run in a root that holds only what they put there.
#include <dlfcn.h>
#include <unistd.h>
#include <filesystem>

#include "support/checks.hpp"

using latebind::blas;
using latebind::nccl;

namespace {

// Plants copies of one NCCL in an otherwise empty machine.
struct Machine {
  Machine() { enter_empty_root(); }
  // NOLINTNEXTLINE(modernize-use-nodiscard): some files are planted only to be passed over.
  std::string plant(const std::string& file) const { return write_file(file.substr(1), bytes); }

  std::string bytes = read_file(fake_nccl("libnccl.so.2", 21801));
};

void check_found(const std::string& file, const std::string& source) {
  afresh([&] {
    INFO(std::string(nccl().report().text));
    CHECK(nccl().path() == file);
    CHECK(nccl().report().source == source);
  });
}

}  // namespace

TEST_CASE_FIXTURE(Machine, "each step of the search outranks the steps after it") {
  check_found(plant("/usr/local/cuda/lib64/libnccl.so.2"), "usual prefix");
  set("CUDA_HOME", "/toolkit");
  check_found(plant("/toolkit/targets/x86_64-linux/lib/libnccl.so.2"), "CUDA_HOME");
  check_found(plant("/usr/lib64/libnccl.so.2"), "default folder");
  set("CMAKE_PREFIX_PATH", "/spack/zlib-abc:/spack/nccl-def");
  check_found(plant("/spack/nccl-def/lib/libnccl.so.2"), "CMAKE_PREFIX_PATH");
  set("CONDA_PREFIX", "/conda");
  check_found(plant("/conda/lib/libnccl.so.2"), "CONDA_PREFIX");
  check_found(plant("/conda/lib/python3.9/site-packages/nvidia/nccl/lib/libnccl.so.2"),
              "wheel in CONDA_PREFIX");
  set("VIRTUAL_ENV", "/v[e]nv*");
  check_found(plant("/v[e]nv*/lib/python3.13t/site-packages/nvidia/nccl/lib/libnccl.so.2"),
              "wheel in VIRTUAL_ENV");
  set("LD_LIBRARY_PATH", "/nothing;/path");
  check_found(plant("/path/libnccl.so.2"), "LD_LIBRARY_PATH");
  set("EBROOTNCCL", " /module/ ");
  check_found(plant("/module/lib/libnccl.so.2"), "EBROOTNCCL");
  nccl().add_folder("/application");
  check_found(plant("/application/libnccl.so.2"), "added by the application");
  REQUIRE(dlopen(plant("/host/libnccl.so.2").c_str(), RTLD_NOW) != nullptr);
  check_found("/host/libnccl.so.2", "already loaded");
}

TEST_CASE_FIXTURE(Machine, "each of NCCL's variables leads to it") {
  const std::string file = plant("/somewhere/lib/libnccl.so.2");
  for (const char* variable :
       {"NCCL_HOME", "NCCL_ROOT", "NCCL_ROOT_DIR", "NCCL_DIR", "NCCL_LIB_DIR", "CUDA_PATH"}) {
    for (const char* value : {"/somewhere", "/somewhere/lib", "/somewhere/lib/libnccl.so.2"}) {
      set(variable, value);
      check_found(file, variable);
    }
    unsetenv(variable);
  }
  set("NCCL_HOME", "/somewere");
  CHECK_CONTAINS(nccl().report().text, "NCCL_HOME names /somewere, which is not a folder");
}

TEST_CASE_FIXTURE(Machine, "of several toolkits and file names, the newest and closest wins") {
  plant("/usr/local/cuda-9.2/lib64/libnccl.so.2");
  check_found(plant("/usr/local/cuda-12.4/lib64/libnccl.so"), "usual prefix");
  check_found(plant("/usr/local/cuda-12.4/lib64/libnccl-3fa0b9c1.so.2"), "usual prefix");
  check_found(plant("/usr/local/cuda-12.4/lib64/libnccl.so.2.9.9"), "usual prefix");
  plant("/usr/local/cuda-12.4/lib64/libnccl.so.2.99.bak");
  plant("/usr/local/cuda-12.4/lib64/libnccl-net.so");
  check_found(plant("/usr/local/cuda-12.4/lib64/libnccl.so.2.18.1"), "usual prefix");
  check_found(plant("/usr/local/cuda-12.4/lib64/libnccl.so.2"), "usual prefix");
}

TEST_CASE("ld.so.cache is read in both of ldconfig's formats, and a damaged one is reported") {
  fake_nccl("vendor/libnccl.so.2", 21801);
  write_file("etc/ld.so.conf", "/vendor\n");
  if (geteuid() != 0) skip("ldconfig -r needs root");
  shell("/sbin/ldconfig -c new -C /new -r" + test::quoted(scratch));
  shell("/sbin/ldconfig -c compat -C /compat -r" + test::quoted(scratch));
  enter_empty_root();
  for (const char* format : {"/new", "/compat"}) {
    write_file("etc/ld.so.cache", read_file(format));
    check_found("/vendor/libnccl.so.2", "ld.so.cache");
  }
  write_file("etc/ld.so.cache", read_file("/new").substr(0, 60));
  CHECK(result_at(nccl(), "/etc/ld.so.cache") == "truncated");
}

TEST_CASE_FIXTURE(Machine, "the working directory is never searched, and the report says so") {
  plant("/work/libnccl.so.2");
  plant("/work/lib/libnccl.so.2");
  REQUIRE(chdir("/work") == 0);
  for (const char* variable : {"LD_LIBRARY_PATH", "NCCL_HOME", "CMAKE_PREFIX_PATH"})
    set(variable, ":.::lib:");
  CHECK(nccl().report().status == LATEBIND_UNAVAILABLE);
  CHECK_CONTAINS(nccl().report().text,
                 "relative folders in LD_LIBRARY_PATH are not searched: ., lib");
}

TEST_CASE("a folder named stubs is passed over, unless the selection names it") {
  const std::string file = fake_nccl("stubs/libnccl.so.2", 21801);
  check_passed_over(file, "link_stub", "link-time stubs");
  set("LATEBIND_NCCL", path("stubs"));
  CHECK(nccl().path() == file);
}

TEST_CASE("within a step the faster provider wins, and an earlier step beats speed") {
  const std::string fast = path("fast/libopenblas.so.0");
  const std::string slow = path("slow/libblas.so.3");
  std::filesystem::create_symlink(system_library("libopenblas.so.0"), fast);
  std::filesystem::create_symlink(system_library("blas/libblas.so.3"), slow);
  set("LD_LIBRARY_PATH", path("slow") + ":" + path("fast"));
  afresh([&] { CHECK(blas().path() == fast); });
  set("LD_LIBRARY_PATH", path("slow"));
  CHECK(blas().path() == slow);
}

TEST_CASE("MPICC leads to the prefix of the program that it names") {
  const std::string file = path("mpi/lib/libmpi.so.12");
  std::filesystem::create_symlink(system_library("libmpich.so.12"), file);
  set("MPICC", write_file("mpi/bin/mpicc", ""));
  CHECK(latebind::mpi().path() == file);
}

TEST_CASE("the host's copy is used even if its file is gone, and other copies are reported") {
  const std::string hosts = fake_nccl("host/libnccl.so.2", 21801);
  const std::string other = fake_nccl("other/libnccl.so.2", 22703);
  std::filesystem::rename(hosts, path("host/renamed"));
  REQUIRE(dlopen(path("host/renamed").c_str(), RTLD_NOW) != nullptr);
  std::filesystem::remove(path("host/renamed"));
  set("NCCL_HOME", path("other"));
  CHECK(nccl().version() == "2.18.1");
  CHECK(result_at(nccl(), other) == "shadowed");
  CHECK_FALSE(is_resident(other));
}
