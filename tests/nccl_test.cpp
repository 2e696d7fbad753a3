#include <dlfcn.h>
#include <latebind/nccl_table.h>
#include <nccl.h>
#include <unistd.h>
#include <array>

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

TEST_CASE("on a GPU, a real ncclAllReduce gives the right sum") {
  if (access("/dev/nvidiactl", F_OK) != 0) skip("no GPU");
  set("LATEBIND_NCCL", real_nccl());
  nccl().load();
  constexpr int max_ranks = 2;
  const int size = std::min(gpu::count(), max_ranks);
  REQUIRE(size > 0);
  std::array<ncclComm_t, max_ranks> comms{};
  REQUIRE(ncclCommInitAll(comms.data(), size, nullptr) == ncclSuccess);

  const float addend = 1.5;
  std::array<void*, max_ranks> inputs{};
  std::array<void*, max_ranks> outputs{};
  for (int rank = 0; rank < size; ++rank) {
    REQUIRE(gpu::select(rank));
    REQUIRE(ncclMemAlloc(&inputs[rank], sizeof(float)) == ncclSuccess);
    REQUIRE(ncclMemAlloc(&outputs[rank], sizeof(float)) == ncclSuccess);
    REQUIRE(gpu::copy(inputs[rank], &addend, sizeof(float)));
  }
  ncclGroupStart();
  for (int rank = 0; rank < size; ++rank) {
    ncclAllReduce(inputs[rank], outputs[rank], 1, ncclFloat, ncclSum, comms[rank], nullptr);
  }
  REQUIRE(ncclGroupEnd() == ncclSuccess);
  float sum = 0;
  REQUIRE(gpu::copy(&sum, outputs[size - 1], sizeof(float)));
  CHECK(sum == addend * static_cast<float>(size));
  for (int rank = 0; rank < size; ++rank) ncclCommDestroy(comms[rank]);
}
