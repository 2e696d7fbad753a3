// The built-in NCCL on device memory.
#include <dlfcn.h>
#include <array>

#include "ranks.hpp"
#include "test_config.hpp"

namespace {

using Values = std::array<float, 4>;

struct Driver {
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
  }

  // The inputs are still queued on the stream when the call is made.
  void check_allreduce(int rank, ncclComm_t comm, char* memory, cudaStream_t stream) const {
    const Values input{1, 2, 3, 4.0F + rank};
    const float factor = 2.0F + rank;
    char* const scalar = memory + sizeof(input);
    ncclRedOp_t op{};
    ncclRedOpCreatePreMulSum(&op, scalar, ncclFloat, ncclScalarDevice, comm);
    CHECK(call("cuMemcpyAsync", memory, &input, sizeof(input), stream) == 0);
    CHECK(call("cuMemcpyAsync", scalar, &factor, sizeof(factor), stream) == 0);
    CHECK(ncclAllReduce(memory, memory, 4, ncclFloat, op, comm, stream) == ncclSuccess);
    Values output{};
    call("cuMemcpyAsync", &output, memory, sizeof(output), stream);
    call("cuStreamSynchronize", stream);
    CHECK(output == Values{5, 10, 15, 23});
  }

  [[nodiscard]] int& variable(const char* name) const {
    return *static_cast<int*>(dlsym(library, name));
  }

  void use_device(int device) const {
    void* context = nullptr;
    REQUIRE(call("cuInit", 0U) == 0);
    REQUIRE(call("cuDevicePrimaryCtxRetain", &context, device) == 0);
    REQUIRE(call("cuCtxSetCurrent", context) == 0);
  }

  void use_no_device() const { call("cuCtxSetCurrent", static_cast<void*>(nullptr)); }

  [[nodiscard]] cudaStream_t new_stream() const {
    cudaStream_t stream = nullptr;
    REQUIRE(call("cuStreamCreate", &stream, 1U) == 0);
    return stream;
  }

  // With no function, it is pageable.
  [[nodiscard]] char* allocate(std::string_view function) const {
    alignas(float) static constinit std::array<std::array<char, 64>, 16> pageable{};
    static constinit std::atomic<size_t> used = 0;
    if (function.empty()) return pageable.at(used++).data();
    char* memory = nullptr;
    REQUIRE((function == "cuMemAllocManaged"
                 ? call("cuMemAllocManaged", &memory, size_t{64}, 1U)
                 : call(std::string(function).c_str(), &memory, size_t{64})) == 0);
    return memory;
  }

  void* library;
};

constexpr std::array kinds{"cuMemAlloc_v2", "cuMemAllocManaged", "cuMemAllocHost_v2", ""};

Driver fake_driver() {
  return {dlopen(build_library("libcuda.so.1", "cuda_streams.c").c_str(), RTLD_NOW)};
}

// One thread drives a rank on each device, from no context or the wrong one. Memory that belongs to
// no one device is allocated while the first is current.
void check_one_thread(const char* kind, bool has_own_streams) {
  const Driver driver = fake_driver();
  const bool is_bound = std::string_view(kind) == "cuMemAlloc_v2";
  std::array<ncclComm_t, 2> comms{};
  std::array<cudaStream_t, 2> streams{};
  std::array<char*, 2> buffers{};
  new_id();
  REQUIRE(ncclCommInitAll(comms.data(), 2, nullptr) == ncclSuccess);
  for (const int rank : {0, 1}) {
    driver.use_device(is_bound ? rank : 0);
    buffers[rank] = driver.allocate(kind);
    driver.use_device(rank);
    if (has_own_streams) streams[rank] = driver.new_stream();
  }
  for (const int current : {0, 1, -1}) {
    const std::array inputs{10 + current, 200};
    for (const int rank : {0, 1}) {
      driver.use_device(rank);
      driver.call("cuMemcpyAsync", buffers[rank], &inputs[rank], sizeof(int), streams[rank]);
    }
    current >= 0 ? driver.use_device(current) : driver.use_no_device();
    void* before = nullptr;
    void* after = nullptr;
    driver.call("cuCtxGetCurrent", &before);
    ncclGroupStart();
    for (const int rank : {0, 1}) {
      ncclAllReduce(buffers[rank], buffers[rank], 1, ncclInt, ncclSum, comms[rank], streams[rank]);
    }
    CHECK(ncclGroupEnd() == ncclSuccess);
    driver.call("cuCtxGetCurrent", &after);
    CHECK(after == before);
    for (const int rank : {0, 1}) {
      int total = 0;
      driver.use_device(rank);
      driver.call("cuMemcpyAsync", &total, buffers[rank], sizeof(int), streams[rank]);
      driver.call("cuStreamSynchronize", streams[rank]);
      CHECK(total == 210 + current);
    }
  }
}

}  // namespace

TEST_CASE("device buffers are staged in stream order, through a driver that is loaded late") {
  on_threads(1, [](int value, ncclComm_t comm) { CHECK(sum(value, comm) == ncclSuccess); });
  const Driver driver = fake_driver();
  driver.use_device(0);
  on_threads(2, [&](int rank, ncclComm_t comm) {
    driver.use_device(0);
    driver.check_allreduce(rank, comm, driver.allocate("cuMemAlloc_v2"), driver.new_stream());
  });

  driver.variable("is_capturing") = 1;
  for (const char* kind : kinds) {
    on_threads(1, [&](int, ncclComm_t comm) {
      driver.use_device(0);
      CHECK(ncclBcast(driver.allocate(kind), 1, ncclInt, 0, comm, nullptr) == ncclInvalidUsage);
      CHECK_CONTAINS(ncclGetLastError(comm), "CUDA graph");
    });
  }
}

TEST_CASE("each kind of memory follows its rank's stream, whichever device is current") {
  for (const char* kind : kinds) {
    for (const bool has_own_streams : {false, true}) {
      INFO(std::string(kind), ", own streams: ", has_own_streams);
      afresh([&] { check_one_thread(kind, has_own_streams); });
    }
  }
}

TEST_CASE("a failing driver gives an error, and its memory is not taken for the host's") {
  const Driver driver = fake_driver();
  driver.use_device(0);
  char* const memory = driver.allocate("cuMemAlloc_v2");
  on_threads(1, [&](int, ncclComm_t comm) {
    driver.variable("failure") = 700;
    int value = 0;
    CHECK(ncclBroadcast(memory, &value, 1, ncclInt, 0, comm, nullptr) == ncclUnhandledCudaError);
    CHECK_CONTAINS(ncclGetLastError(comm), "failed with code 700");
    CHECK(ncclMemFree(memory) == ncclUnhandledCudaError);
  });
}

TEST_CASE("a program that uses no GPU has no driver started for it, and no context made") {
  const Driver driver = fake_driver();
  on_threads(1, [&](int, ncclComm_t comm) {
    void* memory = nullptr;
    REQUIRE(ncclMemAlloc(&memory, sizeof(int)) == ncclSuccess);
    int& value = *static_cast<int*>(memory) = 7;
    CHECK((sum(value, comm) == ncclSuccess && value == 7));
    CHECK(driver.variable("is_initialized") == 0);

    driver.call("cuInit", 0U);
    CHECK((sum(value, comm) == ncclSuccess && value == 7));
    // As cudaDeviceReset leaves it.
    driver.use_device(0);
    driver.call("cuDevicePrimaryCtxRelease_v2", 0);
    CHECK((sum(value, comm) == ncclSuccess && value == 7));
    CHECK(ncclMemFree(memory) == ncclSuccess);
    unsigned flags = 0;
    int is_active = 1;
    driver.call("cuDevicePrimaryCtxGetState", 0, &flags, &is_active);
    CHECK(is_active == 0);
  });
}

TEST_CASE("ncclMemAlloc and ncclMemFree use the device on threads that have no context") {
  const Driver driver = fake_driver();
  driver.use_device(0);
  new_id();
  void* memory = nullptr;
  in_threads(1, [&](int) { CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess); });
  CHECK(driver.variable("live_allocations") == 1);
  in_threads(1, [&](int) { CHECK(ncclMemFree(memory) == ncclSuccess); });
  CHECK(driver.variable("live_allocations") == 0);
}

TEST_CASE("two ranks share one real GPU") {
  const Driver driver{dlopen("libcuda.so.1", RTLD_NOW)};
  if (driver.library == nullptr || driver.call("cuInit", 0U) != 0) skip("there is no GPU");
  on_threads(2, [&](int rank, ncclComm_t comm) {
    driver.use_device(0);
    auto* const stream = driver.new_stream();
    for (const char* kind : kinds)
      driver.check_allreduce(rank, comm, driver.allocate(kind), stream);
    void* memory = nullptr;
    CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess);
    driver.check_allreduce(rank, comm, static_cast<char*>(memory), stream);
    CHECK(ncclMemFree(memory) == ncclSuccess);
  });
}
