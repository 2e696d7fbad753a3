// The files that latebind has opened, as against the host.
#pragma once

#include <string>
#include <vector>

#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

// Lives from before the files are opened until they have been probed.
class OwnLoad {
 public:
  explicit OwnLoad(const std::vector<std::string>& paths);
  OwnLoad(const OwnLoad&) = delete;
  OwnLoad& operator=(const OwnLoad&) = delete;
  ~OwnLoad();

  struct Record;

 private:
  Record* record_;
};

// Such a file is not the host's choice, though it be loaded.
bool is_own_load(const std::string& path);

// What another thread was still loading when this process was forked. Nothing will finish that.
std::vector<SharedObject> half_loaded_objects();

// Whether we loaded the library that holds `symbol` while another thread could have been forking.
bool was_exposed_to_fork(const void* symbol);

}  // namespace latebind::detail::loader
