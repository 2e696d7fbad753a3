// Calls that cannot be served, and the functions that explain them.
#include "apis/cublas/api.hpp"

namespace latebind::detail::cublas {

std::unique_ptr<dispatch::Binding> make_unserved(const loader::ApiSpec&) {
  auto binding = std::make_unique<Binding>();
  Table& table = binding->table;
  table.cublasGetStatusName = table.cublasLtGetStatusName = status_name;
  table.cublasGetStatusString = table.cublasLtGetStatusString = status_string;
  return binding;
}

void fail_call(size_t index, dispatch::Frame& frame) {
  using enum dispatch::Returns;
  if (results[index] == text) return frame.return_text(api.refuse(index, Level::info));
  const bool is_missing = api.report().status == LATEBIND_UNAVAILABLE;
  // Only a missing cuBLAS's status has a text that explains it, so every other failure warns.
  api.refuse(index, is_missing && results[index] == status ? Level::info : Level::warn);
  if (results[index] != status) return;
  frame.return_integer(is_missing ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_NOT_SUPPORTED);
}

const char* status_name(cublasStatus_t status) {
#define NAME(name)           \
  case CUBLAS_STATUS_##name: \
    return "CUBLAS_STATUS_" #name
  switch (status) {
    NAME(SUCCESS);
    NAME(NOT_INITIALIZED);
    NAME(ALLOC_FAILED);
    NAME(INVALID_VALUE);
    NAME(ARCH_MISMATCH);
    NAME(MAPPING_ERROR);
    NAME(EXECUTION_FAILED);
    NAME(INTERNAL_ERROR);
    NAME(NOT_SUPPORTED);
    NAME(LICENSE_ERROR);
  }
#undef NAME
  return "an unknown status";
}

// Many frameworks print this string and nothing else, so it carries the report.
const char* status_string(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_INITIALIZED ? api.report().text : status_name(status);
}

}  // namespace latebind::detail::cublas
