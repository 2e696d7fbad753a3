#include "loader/install.hpp"

#include "loader/paths.hpp"
#include "loader/published.hpp"

namespace latebind::detail::loader {
namespace {

constinit Published<std::string> given_stub_folder;

}  // namespace

std::string stub_folder(const Host& host) {
  if (const std::string* given = given_stub_folder.get()) return *given;
  for (const LoadedObject& object : host.objects()) {
    if (object.holds_latebind && object.link.soname.starts_with("liblatebind.so")) {
      return join_path(parent_of(real_path(object.path)), "latebind/stubs");
    }
  }
  return {};
}

void set_stub_folder(const std::string& folder) { given_stub_folder.set(folder); }

}  // namespace latebind::detail::loader
