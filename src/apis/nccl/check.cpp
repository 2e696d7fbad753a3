// The computation of `latebind doctor nccl --check`.
#include <array>

#include "apis/cuda/allocation.hpp"
#include "apis/nccl/api.hpp"

namespace latebind::detail::nccl {

using dispatch::CheckResult;

CheckResult check_provider() {
  const latebind_nccl_table& nccl = nccl_table();
  ncclResult_t result = ncclSuccess;
  const auto fails = [&](ncclResult_t latest) { return (result = latest) != ncclSuccess; };
  const auto failure = [&](std::string_view step) {
    return CheckResult{false, concat(step, " failed: ", nccl.ncclGetErrorString(result))};
  };

  std::array<float, 4> input{1, 2, 3, 4};
  std::array<float, 4> output{};
  // The built-in and the stub take host memory.
  const std::string_view provider = latebind_get_report(latebind_nccl())->provider;
  const bool is_on_host = provider == "builtin" || provider == "stub";
  void* send = &input;
  void* receive = &output;
  if (!is_on_host &&
      (!cuda::allocate(&send, sizeof(input)) || !cuda::allocate(&receive, sizeof(input)) ||
       !cuda::copy(send, &input, sizeof(input)) || !cuda::copy(receive, &output, sizeof(input)))) {
    return {false, "the CUDA driver offers no usable GPU"};
  }
  ncclUniqueId id{};
  ncclComm_t comm = nullptr;
  if (fails(nccl.ncclGetUniqueId(&id)) || fails(nccl.ncclCommInitRank(&comm, 1, id, 0))) {
    return failure("making a communicator");
  }
  if (fails(nccl.ncclAllReduce(send, receive, input.size(), ncclFloat, ncclSum, comm, nullptr))) {
    return failure("ncclAllReduce");
  }
  const bool is_right =
      (is_on_host || cuda::copy(&output, receive, sizeof(output))) && output == input;
  nccl.ncclCommDestroy(comm);
  return CheckResult::of(is_right,
                         is_on_host ? "an allreduce on one rank" : "an allreduce on one GPU");
}

}  // namespace latebind::detail::nccl
