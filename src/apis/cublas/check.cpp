// The computation of `latebind doctor cublas --check`.
#include <array>

#include "apis/cublas/api.hpp"
#include "apis/cuda/allocation.hpp"

namespace latebind::detail::cublas {

using dispatch::CheckResult;

CheckResult check_provider() {
  const latebind_cublas_table& cublas = cublas_table();
  const std::array<float, 4> a{1, 2, 3, 4};
  std::array<float, 4> square{};
  void* device = nullptr;
  if (!cuda::allocate(&device, 2 * sizeof(a)) || !cuda::copy(device, &a, sizeof(a))) {
    return {false, "the CUDA driver offers no usable GPU"};
  }
  auto* in = static_cast<float*>(device);
  float* out = in + a.size();
  const float one = 1;
  const float zero = 0;
  cublasHandle_t handle = nullptr;
  cublasStatus_t status = cublas.cublasCreate_v2(&handle);
  if (status == CUBLAS_STATUS_SUCCESS) {
    status = cublas.cublasSgemm_v2(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, in, 2, in, 2,
                                   &zero, out, 2);
  }
  if (status != CUBLAS_STATUS_SUCCESS)
    return {false, concat("it failed with ", cublas.cublasGetStatusName(status))};
  const bool is_right =
      cuda::copy(&square, out, sizeof(square)) && square == std::array<float, 4>{7, 10, 15, 22};
  return CheckResult::of(is_right, "a matrix product on one GPU");
}

}  // namespace latebind::detail::cublas
