#include "loader/host.hpp"

#include <algorithm>

#include "loader/text.hpp"

namespace latebind::detail::loader {

Host::Host() : objects_(loaded_objects()) {
  std::string list = environment("LD_LIBRARY_PATH");
  std::ranges::replace(list, ';', ':');  // The dynamic linker takes either.
  for (const auto entry : split(list, ':')) {
    auto folders = run_path_folders(entry, "");
    if (folders.empty()) {
      relative_.emplace_back(entry);
    } else {
      library_path_.push_back(std::move(folders.front()));
    }
  }
}

const LoadedObject* Host::find_loaded(std::string_view soname) const {
  const auto found = std::ranges::find_if(objects_, [&](const LoadedObject& object) {
    return object.link.soname == soname || object.path == soname;
  });
  return found == objects_.end() ? nullptr : &*found;
}

Checked<LdCache>& Host::cache() {
  if (cache_) return *cache_;
  auto file = File::open(ld_cache_path);
  if (!file) return cache_.emplace(file.rejection());
  cache_file_ = std::move(*file);
  return cache_.emplace(LdCache::parse(cache_file_.map()));
}

}  // namespace latebind::detail::loader
