#include "cli/checks.hpp"

#include <array>
#include <vector>

#include "cuda/allocation.hpp"
#include "latebind/blas_table.h"
#include "latebind/compat/blas/cblas.h"
#include "latebind/compat/nccl/nccl.h"
#include "latebind/cublas_table.h"
#include "latebind/lapack_table.h"
#include "latebind/mpi_table.h"
#include "latebind/nccl_table.h"
#include "loader/text.hpp"

namespace latebind::detail::cli {
namespace {

CheckResult verdict(bool is_right, std::string_view computation) {
  return {is_right, concat(computation, is_right ? " is right" : " is wrong")};
}

}  // namespace

CheckResult check_nccl() {
  const latebind_nccl_table& nccl = nccl_table();
  ncclResult_t result = ncclSuccess;
  const auto fails = [&](ncclResult_t latest) { return (result = latest) != ncclSuccess; };
  const auto failure = [&](std::string_view step) {
    return CheckResult{false, concat(step, " failed: ", nccl.ncclGetErrorString(result))};
  };

  const std::array<float, 4> input{1, 2, 3, 4};
  std::array<float, 4> output{};
  // The built-in and the stub take host memory.
  const std::string_view provider = latebind_get_report(latebind_nccl())->provider;
  const bool is_on_host = provider == "builtin" || provider == "stub";
  void* send = const_cast<float*>(input.data());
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
  return verdict(is_right, is_on_host ? "an allreduce on one rank" : "an allreduce on one GPU");
}

// Large enough to reach the provider's real kernels and threads; small integers keep it exact.
CheckResult check_blas() {
  constexpr int n = 130;
  std::vector<double> a(size_t{n} * n);
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<double>(i % 7) - 3;
  std::vector<double> expected(a.size());
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) expected[i * n + j] += a[i * n + k] * a[k * n + j];
    }
  }
  std::vector<double> product(a.size());
  blas_table().cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n,
                           a.data(), n, 0, product.data(), n);
  return verdict(product == expected, concat("a ", n, " by ", n, " matrix product"));
}

CheckResult check_mpi() {
  const latebind_mpi_table& mpi = mpi_table();
  if (mpi.MPI_Init(nullptr, nullptr) != LATEBIND_MPI_SUCCESS) return {false, "MPI_Init failed"};
  const int addend = 7;
  int sum = 0;
  int size = -1;
  mpi.MPI_Comm_size(LATEBIND_MPI_COMM_WORLD, &size);
  mpi.MPI_Allreduce(&addend, &sum, 1, LATEBIND_MPI_INT, LATEBIND_MPI_SUM, LATEBIND_MPI_COMM_WORLD);
  mpi.MPI_Finalize();
  return verdict(sum == addend * size,
                 concat("an allreduce on ", size, size == 1 ? " rank" : " ranks"));
}

CheckResult check_cublas() {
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
  return verdict(is_right, "a matrix product on one GPU");
}

// The pivots are powers of two, which keeps it exact.
CheckResult check_lapack() {
  const latebind_lapack_table& lapack = lapack_table();
  const auto solves = [](const auto& solve) {
    std::array<double, 4> a{2, 4, 3, 2};
    std::array<double, 2> b{21, 22};
    std::array<int, 2> pivots{};
    return solve(a.data(), pivots.data(), b.data()) == 0 && b == std::array<double, 2>{3, 5};
  };
  const int n = 2;
  const int one = 1;
  const bool in_fortran = solves([&](double* a, int* pivots, double* b) {
    int info = -1;
    lapack.dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    return info;
  });
  if (!in_fortran || latebind_has_function(latebind_lapack(), "LAPACKE_dgesv") == 0) {
    return verdict(in_fortran, "the solution of a linear system");
  }
  const bool in_c = solves([&](double* a, int* pivots, double* b) {
    return lapack.LAPACKE_dgesv(CblasColMajor, n, one, a, n, pivots, b, n);
  });
  return verdict(in_c, "the solution of a linear system, also through LAPACKE,");
}

}  // namespace latebind::detail::cli
