// Candidates that are sound but will not do: too old, or without the driver that they need.
#include <dlfcn.h>
#include <nccl.h>
#include <filesystem>

#include "support/checks.hpp"

using latebind::nccl;

TEST_CASE("an old NCCL that comes first gives way to a newer one, and is not left loaded") {
  const std::string old = fake_nccl("old/libnccl.so.2", 20909);
  nccl().set_minimum_version(" 2.18 ");
  check_passed_over(old, "too_old", "it is version 2.9.9, and 2.18 or later is needed");
  set("LATEBIND_NCCL", old + "," + path("sound"));
  CHECK(nccl().version() == "2.27.3");
  CHECK_FALSE(is_resident(old));
}

TEST_CASE("an old NCCL that carries its version as text is rejected without being run") {
  nccl().set_minimum_version("2.19");
  check_passed_over(
      quirky_nccl("old/libnccl.so.2", "ON_LOAD=abort()", {.banner = "2.18.1+cuda12.1"}), "too_old",
      "2.18.1");
  set("LATEBIND_NCCL", real_nccl());
  nccl().set_minimum_version("99");
  CHECK(result_at(nccl(), real_nccl()) == "too_old");
  CHECK_FALSE(is_resident(real_nccl()));
}

TEST_CASE("the report says if a rejected library could not be unloaded") {
  check_passed_over(fake_nccl("old/libnccl.so.2", 2604, {.flags = "-Wl,-z,nodelete"}), "too_old",
                    "stayed resident");
}

TEST_CASE("the report names a dependency that a rejected library left behind") {
  const std::string helper =
      build_library("libhelper.so", "quirks.c", "-DPROVIDES=helper -DVALUE=1 -Wl,-z,nodelete");
  nccl().set_minimum_version("2.19");
  check_passed_over(
      quirky_nccl("old/libnccl.so.2", "NEEDS=helper", {.flags = helper + " -Wl,-rpath," + scratch}),
      "too_old", "stayed resident: " + helper);
}

TEST_CASE("a required function may be emulated, but must be there") {
  const std::string file = fake_nccl("libnccl.so.2", 2708);
  set("LATEBIND_NCCL", file);
  nccl().require_function("ncclAlltoAll");
  afresh([&] { CHECK(nccl().path() == file); });
  nccl().require_function("ncclCommSplit");
  CHECK(result_at(nccl(), file) == "missing_symbol");
  CHECK_CONTAINS(nccl().report().text, "it lacks ncclCommSplit");
}

TEST_CASE("with no driver the first NCCL is kept, answers its version, and is not usable") {
  fake_nccl("first/libnccl.so.2", 21801);
  fake_nccl("second/libnccl.so.2", 22703);
  enter_empty_root();
  set("LATEBIND_NCCL", "/first,/second");
  int version = 0;
  CHECK(ncclGetVersion(&version) == ncclSuccess);
  CHECK(version == 21801);
  CHECK(nccl().report().status == LATEBIND_LOADED);
  CHECK_FALSE(nccl().available());
  CHECK(result_at(nccl(), "/first/libnccl.so.2") == "no_driver");
  CHECK_FALSE(is_resident("/second/libnccl.so.2"));
  CHECK_CONTAINS(ncclGetErrorString(ncclUnhandledCudaError), "libcuda.so.1 was not found");
}

TEST_CASE("with no driver, a later item that needs none serves instead") {
  set("LATEBIND_CUDA", "none");
  const std::string first = fake_nccl("libnccl.so.2", 21801);
  const std::string rccl = fake_nccl("librccl.so.1", 22703);
  set("LATEBIND_NCCL", first + "," + rccl);
  CHECK(nccl().available());
  CHECK(nccl().path() == rccl);
  CHECK_FALSE(is_resident(first));
}

TEST_CASE("the toolkit's link stub is no driver, in its own folder or copied out of it") {
  const char* real_stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  const std::string stub = read_file(
      std::filesystem::exists(real_stub) ? real_stub : fake_driver("stub", 13000, {.result = 34}));
  fake_nccl("usr/lib/libnccl.so.2", 21801);
  enter_empty_root();
  for (const std::string file : {"stubs/libcuda.so", "stubs/libcuda.so.1", "copied/libcuda.so.1"}) {
    write_file(file, stub);
    afresh([&] {
      set("LD_LIBRARY_PATH", "/" + file.substr(0, file.find('/')));
      CHECK(result_at(nccl(), "/usr/lib/libnccl.so.2") == "no_driver");
      CHECK_CONTAINS(nccl().report().text, "there is no CUDA driver (/" + file);
    });
  }
}

TEST_CASE("an NCCL for a newer CUDA major than the driver's gives way to one that fits") {
  use_fake_driver(12020);
  check_passed_over(fake_nccl("new/libnccl.so.2", 22809, {.banner = "2.28.9+cuda13.0"}),
                    "no_driver",
                    "it is built for CUDA 13.0, and the driver " + path("driver/libcuda.so.1") +
                        " supports only CUDA 12.2");
  set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 22809, {.banner = "2.28.9+cuda12.9"}));
  CHECK(nccl().available());
}

TEST_CASE("the real NCCL's CUDA version is read from its file") {
  use_fake_driver(9020);
  set("LATEBIND_NCCL", real_nccl());
  CHECK(result_at(nccl(), real_nccl()) == "no_driver");
  CHECK_CONTAINS(nccl().report().text, "it is built for CUDA 1");
}

TEST_CASE("a link stub that the host has loaded hides a real driver") {
  const std::string stub = fake_driver("stub/libcuda.so.1", 13000, {.result = 34});
  REQUIRE(dlopen(stub.c_str(), RTLD_NOW) != nullptr);
  fake_driver("lib/libcuda.so.1");
  fake_nccl("lib/libnccl.so.2", 21801);
  set("LD_LIBRARY_PATH", path("lib"));
  CHECK_FALSE(nccl().available());
  CHECK_CONTAINS(nccl().report().text, stub);
}

TEST_CASE("the host's copy is not judged by a file that has replaced it") {
  use_fake_driver(12020);
  const std::string file = fake_nccl("libnccl.so.2", 21801);
  REQUIRE(dlopen(file.c_str(), RTLD_NOW) != nullptr);
  std::filesystem::rename(fake_nccl("new/libnccl.so.2", 22809, {.banner = "2.28.9+cuda13.0"}),
                          file);
  CHECK(nccl().version() == "2.18.1");
}
