// Where cuBLAS lives.
#include "cublas/api.hpp"

#include "config.hpp"
#include "cublas/unserved.hpp"

namespace latebind::detail::cublas {
namespace {

constexpr loader::Provider providers[] = {{
    .name = "cublas",
    .sonames = "libcublas.so.13 libcublas.so.12",
    .variables = "CUDA_HOME CUDA_PATH CUDA_ROOT CUDAToolkit_ROOT EBROOTCUDA",
    .wheels = "nvidia/cu13 nvidia/cublas",
    .usual_prefixes =
        "/usr/local/cuda /usr/local/cuda-* /opt/cuda /opt/nvidia/hpc_sdk/*/*/math_libs",
}};

constexpr loader::Catalog catalog{
    .name = "cublas",
    .title = "cuBLAS",
    .variable = "LATEBIND_CUBLAS",
    .default_selection = "auto",
    .how_to_install =
        "install cuBLAS (the CUDA Toolkit, conda's libcublas or an nvidia-cublas wheel)",
    .providers = providers,
    .required_symbols = "cublasCreate_v2 cublasGetProperty cublasLtGetProperty",
    .companion = "libcublasLt",
    .examiner = config::with_cublas ? &examiner : nullptr,
};

std::unique_ptr<dispatch::Binding> make_unserved(const loader::Catalog&) {
  auto binding = std::make_unique<Binding>();
  Table& table = binding->table;
  table.cublasGetStatusName = table.cublasLtGetStatusName = status_name;
  table.cublasGetStatusString = table.cublasLtGetStatusString = status_string;
  return binding;
}

}  // namespace

constinit dispatch::Api api({catalog, function_names, &slots, make_unserved, &failing_calls,
                             fail_call});

}  // namespace latebind::detail::cublas
