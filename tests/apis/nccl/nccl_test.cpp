#include <dlfcn.h>
#include <latebind/nccl_table.h>
#include <linux/capability.h>
#include <nccl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <filesystem>

#include "../examples/gpu.hpp"
#include "support/checks.hpp"

using latebind::nccl;

namespace {

void check_against_direct_calls(const std::string& file) {
  set("LATEBIND_NCCL", file);
  int code = 0;
  REQUIRE(ncclGetVersion(&code) == ncclSuccess);

  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(library != nullptr);
  int direct_code = 0;
  reinterpret_cast<decltype(&ncclGetVersion)>(dlsym(library, "ncclGetVersion"))(&direct_code);
  CHECK(code == direct_code);
  CHECK_CONTAINS(read_file(file), "NCCL version " + std::string(nccl().version()) + "+cuda");
  CHECK(reinterpret_cast<void*>(latebind::nccl_table().ncclAllReduce) ==
        dlsym(library, "ncclAllReduce"));
  CHECK(nccl().has_function("ncclAlltoAll"));
  CHECK(nccl().has_function("ncclCommSplit") == (code >= NCCL_VERSION(2, 18, 1)));
}

}  // namespace

TEST_CASE("the real NCCL gives its version") { check_against_direct_calls(real_nccl()); }

TEST_CASE("real old releases load, and refuse what they cannot emulate") {
  for (const std::string release : {"2.7", "2.12"}) {
    const std::string file = conda_path("nccl-" + release + "/lib/libnccl.so.2");
    afresh([&] {
      check_against_direct_calls(file);
      CHECK(nccl().version().starts_with(release + "."));
      CHECK(ncclCommSplit(nullptr, 0, 0, nullptr, nullptr) == ncclInvalidUsage);
      CHECK_CONTAINS(ncclGetLastError(nullptr), "needs NCCL 2.18.1");
    });
  }
}

TEST_CASE("missing: calls return ncclSystemError, and both error functions say what was tried") {
  set("LD_LIBRARY_PATH", "/first:/second");
  enter_empty_root();
  CHECK(
      afresh([] {
        ncclUniqueId id;
        CHECK(ncclGetUniqueId(&id) == ncclSystemError);
        CHECK(ncclAllReduce(nullptr, nullptr, 0, ncclFloat, ncclSum, nullptr, nullptr) == 2);
        for (const char* text : {ncclGetLastError(nullptr), ncclGetErrorString(ncclSystemError)}) {
          CHECK_CONTAINS(text, "no libnccl.so.2 in LD_LIBRARY_PATH (2 folders), default folder");
          CHECK_CONTAINS(text, "set LATEBIND_NCCL");
        }
        CHECK(std::string(ncclGetErrorString(ncclInvalidArgument)) == "invalid argument");
      }) == "");
}

TEST_CASE("missing: a function with no result warns") {
  set("LATEBIND_NCCL", "none");
  CHECK_CONTAINS(afresh(ncclParamDumpAll), "ncclParamDumpAll cannot be called");
}

TEST_CASE("too old: ncclInvalidUsage, naming the function, both versions and the file") {
  use_fake_driver();
  const std::string file = fake_nccl("libnccl.so.2", 21403);
  set("LATEBIND_NCCL", file);
  CHECK(nccl().available());
  CHECK_FALSE(nccl().has_function("ncclCommSplit"));
  CHECK(ncclCommSplit(nullptr, 0, 0, nullptr, nullptr) == ncclInvalidUsage);
  for (const char* text : {ncclGetLastError(nullptr), ncclGetErrorString(ncclInvalidUsage)}) {
    CHECK_CONTAINS(text, "ncclCommSplit needs NCCL 2.18.1 or later");
    CHECK_CONTAINS(text, "2.14.3 at " + file);
  }

  CHECK(ncclSetEncryption(nullptr) == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "ncclSetEncryption");

  // The provider's own later error takes over.
  ncclComm_t comm = nullptr;
  CHECK(ncclCommInitRank(&comm, 1, ncclUniqueId{}, 0) == ncclInvalidArgument);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "the fake was given a bad id");
  CHECK(std::string(ncclGetErrorString(ncclInvalidUsage)) == "fake error");
}

TEST_CASE("a release before 2.7 is rejected") {
  const std::string file = fake_nccl("libnccl.so.2", 2604);
  set("LATEBIND_NCCL", file);
  CHECK(result_at(nccl(), file) == "too_old");
  CHECK_CONTAINS(nccl().report().text, "it is version 2.6.4, and 2.7 or later is needed");
  CHECK_FALSE(is_resident(file));
}

// ---- A driver, and no GPU that will do ----

namespace {

// A root of its own, with the files that a machine's driver would find. It has an NCCL for CUDA 13
// and one for CUDA 12, and a driver that passes for NVIDIA's.
struct Machine {
  Machine() {
    fake_nccl("13/libnccl.so.2", 22809, {.banner = "2.28.9+cuda13.0"});
    fake_nccl("12/libnccl.so.2", 22809, {.banner = "2.28.9+cuda12.9"});
    fake_driver("usr/lib/libcuda.so.1", 13000, {.flags = "-Wl,--defsym=cudbgGetAPI=cuInit"});
    fake_driver("remote/libcuda.so.1");
    enter_empty_root();
    if (mount("none", "/proc/driver", "tmpfs", 0, nullptr) != 0) skip("/proc/driver is fixed");
    set("LD_LIBRARY_PATH", "/13:/12");
    write_file("dev/nvidiactl", "");
  }

  static void plug_in(const std::string& address, const std::string& id,
                      const char* kind = "0302") {
    const std::string folder = "sys/bus/pci/devices/" + address;
    write_file(folder + "/vendor", "0x10de\n");
    write_file(folder + "/class", "0x" + std::string(kind) + "00\n");
    write_file(folder + "/device", "0x" + id + "\n");
  }

  // `absence` is empty for a machine on which NCCL is usable.
  static void check(const std::string& absence, const std::string& file = "/13/libnccl.so.2") {
    afresh([&] {
      CHECK(nccl().available() == absence.empty());
      CHECK(nccl().path() == file);
      if (!absence.empty()) {
        CHECK(result_at(nccl(), file) == "no_driver");
        CHECK_CONTAINS(nccl().report().text, "there is no GPU (" + absence);
      }
      int count = 0;
      CHECK_FALSE(gpu::call("cuDeviceGetCount", &count));  // It fails until cuInit.
    });
  }
};

constexpr const char* no_device_file = "/dev has no nvidia0";

}  // namespace

TEST_CASE("NVIDIA's real driver with no GPU makes neither NCCL nor cuBLAS usable") {
  const std::string driver = conda_path("cuda-driver/cuda-compat/libcuda.so.1");
  if (access("/dev/nvidia0", F_OK) == 0) set("CUDA_VISIBLE_DEVICES", "");
  set("LATEBIND_CUDA", driver);
  set("LATEBIND_NCCL", real_nccl() + ",builtin");
  CHECK(nccl().provider() == "builtin");
  CHECK_CONTAINS(attempt_at(nccl(), real_nccl()).reason, "there is no GPU");
  const std::string light = build_library("libcublasLt.so.13", "cublas.c", "-DLT");
  set("LATEBIND_CUBLAS", build_library("libcublas.so.13", "cublas.c", light));
  CHECK_FALSE(latebind::cublas().available());
  CHECK_CONTAINS(latebind::cublas().report().text, "there is no GPU");
}

TEST_CASE_FIXTURE(Machine, "a GPU is known by its device file, on Linux, WSL and Tegra") {
  check(no_device_file);
  for (const char* file : {"nvidia3", "dxg", "nvhost-ctrl-gpu", "nvgpu/igpu0/ctrl"}) {
    const std::string made = write_file("dev/" + std::string(file), "");
    check("");
    std::filesystem::remove(made);
  }
}

TEST_CASE_FIXTURE(Machine, "a driver that is not NVIDIA's may have its GPU elsewhere") {
  set("LATEBIND_CUDA", "/remote");
  check("");
}

TEST_CASE_FIXTURE(Machine, "the driver makes a GPU's missing device file, but not in a container") {
  plug_in("0000:01:00.1", "22ba", "0403");  // An audio controller.
  check(no_device_file);
  plug_in("0000:01:00.0", "2330");
  check("");
  write_file("proc/driver/nvidia/params", "ResmanDebugLevel: 0\nModifyDeviceFiles: 0\n");
  check(no_device_file);

  REQUIRE(chmod(write_file("dev/nvidia0", "").c_str(), 0) == 0);
  check("");
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const std::array<__user_cap_data_struct, 2> none{};
  REQUIRE(syscall(SYS_capset, &header, none.data()) == 0);
  check("this process may not open /dev/nvidia0");
}

TEST_CASE_FIXTURE(Machine, "CUDA_VISIBLE_DEVICES can hide every GPU") {
  write_file("dev/nvidia0", "");
  for (const std::string hiding : {"", "-1", "-1,0", "NoDevFiles"}) {
    set("CUDA_VISIBLE_DEVICES", hiding);
    check("CUDA_VISIBLE_DEVICES is \"" + hiding + "\"");
  }
  for (const char* showing : {"0", "0,-1", "GPU-8932f937", "MIG-1"}) {
    set("CUDA_VISIBLE_DEVICES", showing);
    check("");
  }
}

TEST_CASE_FIXTURE(Machine, "a build for CUDA 13 is passed over if every GPU is before Turing") {
  write_file("dev/nvidia0", "");
  plug_in("0000:01:00.0", "1db6");  // V100
  check("", "/12/libnccl.so.2");
  plug_in("0000:02:00.0", "1eb8");  // T4
  check("");
  // A container's list has only the GPUs that it was given.
  write_file("proc/driver/nvidia/gpus/0000:01:00.0/information", "");
  check("", "/12/libnccl.so.2");
  CHECK_CONTAINS(attempt_at(nccl(), "/13/libnccl.so.2").reason, "needs compute capability 7.5");
}

TEST_CASE_FIXTURE(Machine, "once the program has started the driver, its own answer counts") {
  REQUIRE(dlopen("/usr/lib/libcuda.so.1", RTLD_NOW) != nullptr);
  REQUIRE(gpu::count() == 1);
  set("CUDA_VISIBLE_DEVICES", "");
  CHECK(nccl().available());
}
