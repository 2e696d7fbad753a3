#include "cli/checks.hpp"

#include <array>
#include <vector>

#include "cuda/driver.hpp"
#include "latebind/blas_table.h"
#include "latebind/compat/blas/cblas.h"
#include "latebind/compat/nccl/nccl.h"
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

}  // namespace latebind::detail::cli
