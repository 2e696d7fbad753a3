#include "apis/blas/openmp.hpp"

#include "loader/paths.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::blas {
namespace {

using loader::SharedObject;

// conda-forge gives LLVM's runtime all three names, so the name alone does not tell.
OpenMp kind_of(const SharedObject& object, std::string_view path) {
  if (object.holds(object.symbol("__kmpc_fork_call"))) return OpenMp::intel;
  return loader::file_name(path).starts_with("libgomp") ? OpenMp::gnu : OpenMp::unknown;
}

}  // namespace

OpenMp global_openmp() {
  void* function = SharedObject::global_symbol("omp_get_thread_num");
  if (function == nullptr) return OpenMp::none;
  const auto object = SharedObject::holding(function);
  return object ? kind_of(*object, loader::file_holding(function)) : OpenMp::unknown;
}

const loader::LoadedObject* resident_openmp(const loader::Host& host, OpenMp kind) {
  for (const loader::LoadedObject& loaded : host.objects()) {
    const std::string_view name = loader::file_name(loaded.path);
    if (!name.starts_with("libgomp") && !name.starts_with("libomp") &&
        !name.starts_with("libiomp")) {
      continue;
    }
    const auto object = SharedObject::if_loaded(loaded.path);
    if (object && kind_of(*object, loaded.path) == kind) return &loaded;
  }
  return nullptr;
}

}  // namespace latebind::detail::blas
