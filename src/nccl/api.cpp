// Where NCCL lives.
#include "nccl/api.hpp"

#include "config.hpp"
#include "loader/text.hpp"
#include "nccl/unserved.hpp"

namespace latebind::detail::nccl {
namespace {

constexpr loader::Provider providers[] = {{
    .name = "nccl",
    .sonames = "libnccl.so.2",
    .variables = "NCCL_HOME NCCL_ROOT NCCL_ROOT_DIR NCCL_DIR NCCL_LIB_DIR EBROOTNCCL",
    .wheels = "nvidia/nccl",
    .usual_prefixes = "$CUDA_HOME $CUDA_PATH $CUDA_ROOT $EBROOTCUDA /usr/local/cuda "
                      "/usr/local/cuda-* /opt/cuda /usr/local/nccl* "
                      "/opt/nvidia/hpc_sdk/*/*/comm_libs/nccl",
}};

constexpr loader::Catalog catalog{
    .name = "nccl",
    .title = "NCCL",
    .variable = "LATEBIND_NCCL",
    .default_selection = "auto",
    .how_to_install = "install NCCL (libnccl2, conda's nccl or an nvidia-nccl wheel)",
    .providers = providers,
    .required_symbols = "ncclGetVersion ncclGetUniqueId ncclCommInitRank ncclAllReduce",
    .examiner = config::with_nccl ? &examiner : nullptr,
};

std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&) {
  auto binding = std::make_unique<Binding>();
  binding->table.ncclGetErrorString = error_string;
  binding->table.ncclGetLastError = last_error;
  return binding;
}

}  // namespace

constinit dispatch::Api api({catalog, function_names, &slots, make_unserved, &failing_calls,
                             fail_call});

std::string version_of(int code) {
  const int major_unit = code < 10000 ? 1000 : 10000;
  return concat(code / major_unit, ".", code % major_unit / 100, ".", code % 100);
}

}  // namespace latebind::detail::nccl
