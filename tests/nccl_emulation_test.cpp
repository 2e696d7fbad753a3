// Newer functions over NCCL 2.7. A real one of that age cannot make a communicator without a GPU.
#include <dlfcn.h>
#include <nccl.h>
#include <array>
#include <cstring>

#include "support/checks.hpp"

namespace {

constexpr int size = 3;

struct OldNccl {
  OldNccl() {
    use_fake_driver();
    set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 2708));
    REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
    for (int rank = 0; rank < size; ++rank) {
      REQUIRE(ncclCommInitRank(&comms[rank], size, id, rank) == ncclSuccess);
    }
  }

  void on_every_rank(const auto& call) {
    REQUIRE(ncclGroupStart() == ncclSuccess);
    for (int rank = 0; rank < size; ++rank) CHECK(call(rank, comms[rank]) == ncclSuccess);
    REQUIRE(ncclGroupEnd() == ncclSuccess);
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
    on_every_rank([&](int rank, ncclComm_t comm) {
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
  on_every_rank([&](int rank, ncclComm_t comm) {
    return ncclScatter(rank == 1 ? &original : nullptr, &pieces[rank], 2, ncclInt, 1, comm,
                       nullptr);
  });
  CHECK(pieces == original);
  on_every_rank([&](int rank, ncclComm_t comm) {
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

TEST_CASE_FIXTURE(OldNccl, "ncclMemAlloc allocates from the driver, on a thread with no context") {
  const auto* live =
      static_cast<int*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "live_allocations"));
  void* memory = nullptr;
  CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess);
  CHECK(*live == 1);
  CHECK(ncclMemFree(memory) == ncclSuccess);
  CHECK(*live == 0);
}

TEST_CASE_FIXTURE(OldNccl, "ncclCommInitRankConfig takes a default config and no other") {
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
  CHECK(init([](auto& config) { config.nvlsHostMode = 0; }) == ncclInvalidUsage);
  CHECK_CONTAINS(ncclGetLastError(nullptr), "ncclCommInitRankConfig needs NCCL 2.14.3");
  CHECK_FALSE(latebind::nccl().has_function("ncclCommInitRankConfig"));

  // In 2.18's header, padding lies where trafficClass is now.
  CHECK(init([](auto& config) {
          config.size = offsetof(ncclConfig_t, commName);
          config.version = NCCL_VERSION(2, 18, 1);
          config.trafficClass = 7;
        }) == ncclSuccess);
}
