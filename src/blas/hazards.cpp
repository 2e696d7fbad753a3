#include "blas/hazards.hpp"

#include "blas/providers.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {

loader::Objection check_mkl_is_whole(const loader::Contents& contents) {
  constexpr std::string_view stem = "libmkl_rt";
  if (!contents.soname().starts_with(stem)) return std::nullopt;
  const std::string layer = loader::setting("MKL_THREADING_LAYER");
  const std::string threading = layer == "sequential"        ? layer
                                : is_among(layer, "gnu tbb") ? layer + "_thread"
                                                             : "intel_thread";
  const std::string file = loader::real_path(std::string(contents.path()));
  for (const std::string& part : {std::string("core"), std::string("intel_lp64"), threading}) {
    const std::string name = concat("libmkl_", part, contents.soname().substr(stem.size()));
    if (auto flaw =
            loader::Contents::check_dependency(loader::join_path(loader::parent_of(file), name))) {
      return flaw;
    }
  }
  return std::nullopt;
}

loader::Objection check_insides(const loader::SharedObject& object,
                                const loader::Catalog& catalog) {
  for (const auto& [provider, internal] :
       {std::pair{"openblas", "blas_memory_alloc"}, {"blis", "bli_info_get_version_str"}}) {
    void* own = object.symbol(internal);
    if (own == nullptr || own == object.bound_symbol(internal)) continue;
    return loader::Rejection{loader::Result::wrong_abi,
                             concat("the program links another build of ", provider,
                                    ", whose insides would replace this one's"),
                             concat("use that one: leave ", catalog.variable, " unset")};
  }
  return std::nullopt;
}

void warn_of_openmp(const loader::SharedObject& object, loader::Accepted& accepted) {
  if (object.symbol(mkl_marker) == nullptr) return;
  if (is_among(loader::setting("MKL_THREADING_LAYER"), "sequential tbb gnu")) return;
  if (loader::Host().find_loaded("libgomp.so.1") == nullptr) return;
  accepted.warnings.emplace_back(
      "GNU OpenMP is in this process, and MKL's own OpenMP beside it can give wrong results or "
      "hang: set MKL_THREADING_LAYER=GNU");
}

}  // namespace latebind::detail::blas
