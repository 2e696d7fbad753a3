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

  void* library;
};

}  // namespace

TEST_CASE("device buffers are staged in stream order, through a driver that is loaded late") {
  on_threads(1, [](int value, ncclComm_t comm) { CHECK(sum(value, comm) == ncclSuccess); });
  const std::string more = test::quoted(TEST_SOURCE_ROOT "/tests/fakes/cuda_streams.c");
  const Driver driver{
      dlopen(build_library("libcuda.so.1", "cuda_driver.c", more).c_str(), RTLD_NOW)};
  char* const memory = driver.call<char*>("device_address", size_t{0});
  auto* const stream = reinterpret_cast<cudaStream_t>(memory);
  on_threads(2, [&](int rank, ncclComm_t comm) {
    driver.check_allreduce(rank, comm, memory + 64 * rank, stream);
  });

  *static_cast<int*>(dlsym(driver.library, "is_capturing")) = 1;
  on_threads(1, [&](int, ncclComm_t comm) {
    CHECK(ncclBcast(memory, 1, ncclInt, 0, comm, stream) == ncclInvalidUsage);
    CHECK_CONTAINS(ncclGetLastError(comm), "CUDA graph");
  });
}

TEST_CASE("two ranks share one real GPU") {
  const Driver driver{dlopen("libcuda.so.1", RTLD_NOW)};
  if (driver.library == nullptr || driver.call("cuInit", 0U) != 0) skip("there is no GPU");
  on_threads(2, [&](int rank, ncclComm_t comm) {
    void* context = nullptr;
    void* memory = nullptr;
    cudaStream_t stream = nullptr;
    driver.call("cuDevicePrimaryCtxRetain", &context, 0);
    driver.call("cuCtxSetCurrent", context);
    driver.call("cuStreamCreate", &stream, 1U);
    CHECK(ncclMemAlloc(&memory, 64) == ncclSuccess);
    driver.check_allreduce(rank, comm, static_cast<char*>(memory), stream);
    CHECK(ncclMemFree(memory) == ncclSuccess);
  });
}
