// Newer functions and configs over older releases. A real one cannot make a communicator without a
// GPU.
#include <dlfcn.h>
#include <latebind/nccl_table.h>
#include <nccl.h>
#include <algorithm>
#include <array>

#include "../examples/gpu.hpp"
#include "support/checks.hpp"
#include "test_config.hpp"

namespace {

constexpr int size = 3;
constexpr const char* stub = TEST_BUILD_ROOT "/stubs/libnccl.so.2";

void on_every_rank(const std::array<ncclComm_t, size>& comms, const auto& call) {
  REQUIRE(ncclGroupStart() == ncclSuccess);
  for (int rank = 0; rank < size; ++rank) CHECK(call(rank, comms[rank]) == ncclSuccess);
  REQUIRE(ncclGroupEnd() == ncclSuccess);
}

struct OldNccl {
  OldNccl() {
    use_fake_driver();
    set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 2708));
    REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
    for (int rank = 0; rank < size; ++rank) {
      REQUIRE(ncclCommInitRank(&comms[rank], size, id, rank) == ncclSuccess);
    }
  }

  ncclUniqueId id{};
  std::array<ncclComm_t, size> comms{};
};

template <class Element>
using Blocks = std::array<std::array<Element, 2>, size>;

}  // namespace

TEST_CASE_FIXTURE(OldNccl, "ncclAlltoAll transposes blocks, whatever the element's size") {
  const auto check = [&]<class Element>(Element, ncclDataType_t datatype) {
    std::array<Blocks<Element>, size> sent{};
    std::array<Blocks<Element>, size> received{};
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to)
        sent[from][to] = {Element(10 * from + to), Element(from + 50)};
    }
    on_every_rank(comms, [&](int rank, ncclComm_t comm) {
      return ncclAlltoAll(&sent[rank], &received[rank], 2, datatype, comm, nullptr);
    });
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to) CHECK(received[to][from] == sent[from][to]);
    }
  };
  check(int8_t{}, ncclInt8);
  check(uint16_t{}, ncclFloat16);
  check(float{}, ncclFloat32);
  check(double{}, ncclFloat64);
}

TEST_CASE_FIXTURE(OldNccl,
                  "ncclScatter and ncclGather undo each other, with buffers at roots only") {
  const Blocks<int> original{{{1, 2}, {3, 4}, {5, 6}}};
  Blocks<int> pieces{};
  Blocks<int> gathered{};
  on_every_rank(comms, [&](int rank, ncclComm_t comm) {
    return ncclScatter(rank == 1 ? &original : nullptr, &pieces[rank], 2, ncclInt, 1, comm,
                       nullptr);
  });
  CHECK(pieces == original);
  on_every_rank(comms, [&](int rank, ncclComm_t comm) {
    return ncclGather(&pieces[rank], rank == 2 ? &gathered : nullptr, 2, ncclInt, 2, comm, nullptr);
  });
  CHECK(gathered == original);
}

TEST_CASE_FIXTURE(OldNccl, "emulated collectives reject bad arguments and leave no group open") {
  Blocks<int> data{};
  CHECK(ncclGather(&data, &data, 1, ncclInt, size, comms[0], nullptr) == ncclInvalidArgument);
  CHECK(ncclScatter(&data, &data, 1, ncclInt, -1, comms[0], nullptr) == ncclInvalidArgument);
  CHECK(ncclAlltoAll(&data, &data, 1, ncclNumTypes, comms[0], nullptr) == ncclInvalidArgument);
  CHECK(ncclAlltoAll(&data, &data, 1, ncclBfloat16, comms[0], nullptr) == ncclInvalidArgument);
  CHECK(ncclAlltoAll(&data, &data, 1, ncclInt, nullptr, nullptr) == ncclInvalidArgument);
  CHECK(ncclAlltoAll(nullptr, nullptr, 0, ncclInt, comms[0], nullptr) == ncclSuccess);
  CHECK(ncclGroupEnd() == ncclInvalidUsage);
}

TEST_CASE_FIXTURE(OldNccl, "registration succeeds with a null handle") {
  void* handle = &id;
  CHECK(ncclCommRegister(comms[0], &id, sizeof(id), &handle) == ncclSuccess);
  CHECK(handle == nullptr);
  CHECK(ncclCommDeregister(comms[0], handle) == ncclSuccess);
}

TEST_CASE("ncclMemAlloc and ncclMemFree need no started context, and use only the thread's GPU") {
  set("LATEBIND_CUDA", build_library("libcuda.so.1", "cuda_programs.c"));
  set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 21801));
  REQUIRE(latebind::nccl().available());
  const auto is_started = [](int device) {
    unsigned flags = 0;
    int is_active = 0;
    return gpu::call("cuDevicePrimaryCtxGetState", device, &flags, &is_active) && is_active != 0;
  };
  // The context stays current, as after cudaDeviceReset.
  REQUIRE((gpu::count() == 2 && gpu::select(1) && gpu::call("cuDevicePrimaryCtxReset_v2", 1)));
  void* memory = nullptr;
  REQUIRE(ncclMemAlloc(&memory, 64) == ncclSuccess);
  constexpr int attribute_device = 9;
  int device = 0;
  CHECK(gpu::call("cuPointerGetAttribute", &device, attribute_device, memory));
  CHECK(device == 1);

  void* context = nullptr;
  REQUIRE(gpu::call("cuCtxSetCurrent", context));
  CHECK(ncclMemFree(memory) == ncclSuccess);
  CHECK((is_started(1) && !is_started(0)));
  CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess);
  CHECK((gpu::call("cuCtxGetCurrent", &context) && context == nullptr));
}

TEST_CASE_FIXTURE(OldNccl, "ncclMemAlloc allocates from the driver, on a thread with no context") {
  const auto* live =
      static_cast<int*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "live_allocations"));
  void* memory = nullptr;
  CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess);
  CHECK(*live == 1);
  CHECK(ncclMemFree(memory) == ncclSuccess);
  CHECK(*live == 0);
}

TEST_CASE_FIXTURE(OldNccl,
                  "ncclCommInitRankConfig takes a config that asks for no other behaviour") {
  const auto init = [&](const auto& change) {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    change(config);
    return ncclCommInitRankConfig(comms.data(), size, id, 0, &config);
  };
  CHECK(ncclCommInitRankConfig(comms.data(), size, id, 0, nullptr) == ncclSuccess);
  CHECK(init([](auto&) {}) == ncclSuccess);
  CHECK(init([](auto& config) { config.blocking = 1; }) == ncclSuccess);
  CHECK(init([](auto& config) { config.magic = 0; }) == ncclInvalidArgument);
  CHECK(init([](auto& config) { config.blocking = 0; }) == ncclInvalidUsage);
  CHECK(init([](auto& config) { config.netName = "Socket"; }) == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "netName in ncclConfig_t needs NCCL 2.17.0");
  CHECK(init([](auto& config) { config.maxCTAs = 4; }) == ncclSuccess);
  CHECK_FALSE(latebind::nccl().has_function("ncclCommInitRankConfig"));
}

TEST_CASE_FIXTURE(OldNccl, "ncclCommInitRankScalable follows the same rule, and checks its ids") {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  std::array<ncclUniqueId, 2> ids{id, {}};
  const auto init = [&](int id_count, ncclUniqueId* given) {
    return ncclCommInitRankScalable(comms.data(), size, 2, id_count, given, &config);
  };
  int rank = 0;
  CHECK(init(2, ids.data()) == ncclSuccess);
  CHECK(ncclCommUserRank(comms[0], &rank) == ncclSuccess);
  CHECK(rank == 2);
  CHECK(init(0, ids.data()) == ncclInvalidArgument);
  CHECK(init(size + 1, ids.data()) == ncclInvalidArgument);
  CHECK(init(1, nullptr) == ncclInvalidArgument);
  config.blocking = 0;
  CHECK(init(2, ids.data()) == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "blocking in ncclConfig_t needs NCCL 2.14.0");
}

TEST_CASE("over NCCL 2.18, the ranks of ncclCommInitRankScalable meet and reduce") {
  set("LATEBIND_NCCL", stub);
  set("LATEBIND_STUB_NCCL", "version 2.18");
  CHECK(latebind::nccl().has_function("ncclCommInitRankScalable"));
  std::array<ncclUniqueId, 2> ids{};
  for (ncclUniqueId& id : ids) REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
  std::array<ncclComm_t, size> comms{};
  on_every_rank(comms, [&](int rank, ncclComm_t) {
    return ncclCommInitRankScalable(&comms[rank], size, rank, 2, ids.data(), nullptr);
  });
  std::array<int, size> values{1, 20, 300};
  on_every_rank(comms, [&](int rank, ncclComm_t comm) {
    return ncclAllReduce(&values[rank], &values[rank], 1, ncclInt, ncclSum, comm, nullptr);
  });
  CHECK(values == std::array{321, 321, 321});
  for (ncclComm_t comm : comms) ncclCommDestroy(comm);
}

// ---- Configs on releases that take one ----

namespace {

ncclResult_t init_alone(ncclComm_t& comm, ncclConfig_t& config) {
  ncclUniqueId id{};
  ncclGetUniqueId(&id);
  return ncclCommInitRankConfig(&comm, 1, id, 0, &config);
}

void* use_nccl_with_configs(int version) {
  use_fake_driver();
  const std::string file = fake_nccl("libnccl.so.2", version, {.has_configs = true});
  set("LATEBIND_NCCL", file);
  return dlopen(file.c_str(), RTLD_NOW);
}

}  // namespace

TEST_CASE("NCCL 2.14 to 2.16 get the initializer's unset `blocking` as 1, in a copy") {
  for (const int version : {21403, 21605, 21701}) {
    afresh([&] {
      const int& given =
          *static_cast<int*>(dlsym(use_nccl_with_configs(version), "given_blocking"));
      const int expected = version < 21700 ? 1 : NCCL_CONFIG_UNDEF_INT;
      ncclComm_t comm = nullptr;
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      CHECK(init_alone(comm, config) == ncclSuccess);
      CHECK(given == expected);
      CHECK(config.blocking == NCCL_CONFIG_UNDEF_INT);

      ncclUniqueId id{};
      ncclGetUniqueId(&id);
      CHECK(ncclCommInitRankScalable(&comm, 1, 0, 1, &id, &config) == ncclSuccess);
      config.blocking = 0;
      CHECK(ncclCommInitRankScalable(&comm, 1, 0, 1, &id, &config) == ncclSuccess);
      CHECK(given == 0);
    });
  }
}

TEST_CASE("the real NCCL 2.14 accepts the initializer, and goes on to ask CUDA for a device") {
  REQUIRE(dlopen(conda_path("nccl-2.12/lib/libcudart.so.11.0").c_str(), RTLD_NOW) != nullptr);
  set("LATEBIND_NCCL", conda_path("nccl-2.14/lib/libnccl.so.2"));
  set("CUDA_VISIBLE_DEVICES", "");
  ncclComm_t comm = nullptr;
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  CHECK(ncclCommInitRankConfig(&comm, 1, {}, 0, &config) == ncclUnhandledCudaError);
  config.blocking = 2;
  CHECK(ncclCommInitRankConfig(&comm, 1, {}, 0, &config) == ncclInvalidArgument);
}

TEST_CASE("a newer member that changes behaviour is refused by name, by every function") {
  set("LATEBIND_STUB_NCCL", "version 2.27");
  for (const char* selection : {stub, "builtin"}) {
    set("LATEBIND_NCCL", selection);
    afresh([] {
      ncclComm_t comm = nullptr;
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.launchOrderImplicit = 0;
      REQUIRE(init_alone(comm, config) == ncclSuccess);

      config.launchOrderImplicit = 1;
      ncclUniqueId id{};
      int excluded = 0;
      ncclComm_t made = comm;
      CHECK(init_alone(made, config) == ncclInvalidUsage);
      CHECK(made == nullptr);
      CHECK(ncclCommInitRankScalable(&made, 1, 0, 1, &id, &config) == ncclInvalidUsage);
      CHECK(ncclCommSplit(comm, 0, 0, &made, &config) == ncclInvalidUsage);
      CHECK(ncclCommShrink(comm, &excluded, 1, &made, &config, 0) == ncclInvalidUsage);
      for (const char* text : {ncclGetLastError(comm), ncclGetErrorString(ncclInvalidUsage)}) {
        CHECK_CONTAINS(text, "launchOrderImplicit in ncclConfig_t needs NCCL 2.31.0 or later");
        CHECK_CONTAINS(text, latebind::nccl().version());
      }
      ncclCommDestroy(comm);
    });
  }
}

TEST_CASE("a newer member that only tunes is logged once, unless it is an older header's padding") {
  use_nccl_with_configs(21801);
  const auto log_of = [](size_t size, unsigned version) {
    return afresh([&] {
      ncclComm_t comm = nullptr;
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.size = size;
      config.version = version;
      config.netName = "Socket";
      config.trafficClass = 7;
      for (int round = 0; round < 2; ++round) CHECK(init_alone(comm, config) == ncclSuccess);
    });
  };
  const std::string log = log_of(sizeof(ncclConfig_t), NCCL_VERSION(2, 32, 3));
  CHECK_CONTAINS(log,
                 "trafficClass in ncclConfig_t needs NCCL 2.26.0 or later, but this is nccl "
                 "2.18.1");
  CHECK(std::ranges::count(log, '\n') == 1);
  CHECK(log_of(offsetof(ncclConfig_t, commName), NCCL_VERSION(2, 18, 1)).empty());
}

TEST_CASE("NCCL 2.31 is not given a collective's event, which it would never record") {
  use_nccl_with_configs(23102);
  ncclComm_t comm = nullptr;
  ncclConfig_t whole = NCCL_CONFIG_INITIALIZER;
  whole.launchOrderImplicit = 1;
  REQUIRE(init_alone(comm, whole) == ncclSuccess);
  ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
  const int one = 1;
  int sum = 0;
  const auto reduce = [&] {
    return ncclAllReduceConfig(&one, &sum, 1, ncclInt, ncclSum, comm, nullptr, &config);
  };
  CHECK(reduce() == ncclSuccess);
  CHECK(sum == 1);
  config.launchCompletionEvent = reinterpret_cast<cudaEvent_t>(&sum);
  CHECK(reduce() == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(comm),
                 "launchCompletionEvent in ncclCollConfig_t needs NCCL 2.32");
}

TEST_CASE("an NCCL that knows every member is called directly") {
  void* library = use_nccl_with_configs(23203);
  CHECK(reinterpret_cast<void*>(latebind::nccl_table().ncclCommInitRankConfig) ==
        dlsym(library, "ncclCommInitRankConfig"));
  CHECK(reinterpret_cast<void*>(latebind::nccl_table().ncclAllReduceConfig) ==
        dlsym(library, "ncclAllReduceConfig"));
}
