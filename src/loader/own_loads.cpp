#include "loader/own_loads.hpp"

#include <algorithm>
#include <ext/atomicity.h>

#include "loader/atomic_ptr.hpp"
#include "loader/fork_guard.hpp"

namespace latebind::detail::loader {

struct OwnLoad::Record {
  std::vector<std::string> paths;
  // Those that were not yet loaded, if there was another thread that could fork meanwhile.
  std::vector<std::string> exposed;
  // 0 once the load has ended.
  mutable std::atomic<ThreadId> loader;
  const Record* previous;
};

namespace {

constinit AtomicPtr<OwnLoad::Record> newest;

std::vector<std::string> exposed_to_fork(std::vector<std::string> paths) {
  if (__gnu_cxx::__is_single_threaded()) return {};
  std::erase_if(paths, [](auto& path) { return SharedObject::if_loaded(path).has_value(); });
  return paths;
}

}  // namespace

OwnLoad::OwnLoad(const std::vector<std::string>& paths) {
  auto* record = new Record{paths, exposed_to_fork(paths), ForkGuard::this_thread(), nullptr};
  for (const Record* seen = nullptr; !newest.replace(seen, record);) record->previous = seen;
  record_ = record;
}

OwnLoad::~OwnLoad() { record_->loader = 0; }

bool is_own_load(const std::string& path) {
  for (const auto* record = newest.load(); record != nullptr; record = record->previous) {
    if (std::ranges::count(record->paths, path) > 0) return true;
  }
  return false;
}

std::vector<SharedObject> half_loaded_objects() {
  std::vector<SharedObject> objects;
  for (const auto* record = newest.load(); record != nullptr; record = record->previous) {
    const ThreadId loader = record->loader;
    // A thread of this process may have finished, and ended, between the two looks.
    if (loader == 0 || is_in_this_process(loader) || record->loader == 0) continue;
    const size_t known = objects.size();
    for (const std::string& path : record->exposed) {
      if (auto object = SharedObject::if_loaded(path)) objects.push_back(std::move(*object));
    }
    // If the load had not begun, this process may load the files itself.
    if (objects.size() == known) record->loader = 0;
  }
  return objects;
}

bool was_exposed_to_fork(const void* symbol) {
  const auto holds_it = [&](const std::string& path) {
    const auto object = SharedObject::if_loaded(path);
    return object && object->holds(symbol);
  };
  for (const auto* record = newest.load(); record != nullptr; record = record->previous) {
    if (std::ranges::any_of(record->exposed, holds_it)) return true;
  }
  return false;
}

}  // namespace latebind::detail::loader
