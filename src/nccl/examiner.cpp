// Decides whether a candidate is an NCCL that can work here.
#include "cuda/driver.hpp"
#include "loader/contents.hpp"
#include "loader/text.hpp"
#include "nccl/banner.hpp"
#include "nccl/builtin/builtin.hpp"
#include "nccl/configs.hpp"
#include "nccl/emulations.hpp"
#include "nccl/unserved.hpp"

namespace latebind::detail::nccl {
namespace {

using loader::Contents;

// The first release with send and receive, on which the emulations rest.
constexpr std::string_view oldest_supported = "2.7";

// AMD's RCCL has the same functions. It is taken only by name, and like our stub needs no CUDA
// driver.
bool uses_cuda(const Contents& contents) {
  return !contents.is_stub() && !contents.soname().starts_with("librccl");
}

loader::Objection screen(const Contents& contents, const loader::Provider&,
                         const loader::Settings& settings) {
  if (!uses_cuda(contents)) return std::nullopt;
  const bool can_run = !cuda::check_can_run();
  if (auto objection = cuda::check_not_truncated("libcuda.so.1", contents)) return objection;
  if (settings.minimum_version.empty() && !can_run) return std::nullopt;
  const std::string_view banner = read_banner(contents.bytes());
  if (banner.empty()) return std::nullopt;
  if (auto objection = loader::check_version(version_after(banner, ""), settings.minimum_version)) {
    return objection;
  }
  return cuda::check_supports(version_after(banner, "+cuda"));
}

void explain_refusals(Binding& binding) {
  Table& table = binding.table;
  if (binding.serves(table.ncclGetErrorString))
    binding.native_error_string = table.ncclGetErrorString;
  if (binding.serves(table.ncclGetLastError)) binding.native_last_error = table.ncclGetLastError;
  binding.serve(table.ncclGetErrorString, error_string);
  binding.serve(table.ncclGetLastError, last_error);
}

loader::Probed probe(const loader::SharedObject& object, const Contents& contents,
                     const loader::Provider&, const loader::Catalog&) {
  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object);
  Table& table = binding->table;

  int code = 0;
  if (!binding->serves(table.ncclGetVersion) || table.ncclGetVersion(&code) != ncclSuccess) {
    return loader::Rejection{loader::Result::load_failed, "its ncclGetVersion fails",
                             "reinstall NCCL"};
  }
  binding->version = version_of(code);
  if (auto objection = loader::check_version(binding->version, oldest_supported)) return *objection;
  if (uses_cuda(contents)) binding->unusable = cuda::check_can_run();

  add_emulations(*binding, uses_cuda(contents));
  explain_refusals(*binding);
  add_config_checks(*binding, code);
  return {std::move(binding)};
}

loader::Probed make_builtin() {
  auto binding = std::make_unique<Binding>();
  binding->serve_all(builtin::make_table());
  binding->version = version_of(NCCL_VERSION_CODE);
  explain_refusals(*binding);
  add_config_checks(*binding, NCCL_VERSION_CODE);
  return {std::move(binding)};
}

}  // namespace

constinit const loader::Examiner examiner{
    .screen = screen, .probe = probe, .builtin = make_builtin};

}  // namespace latebind::detail::nccl
