#include "loader/stubs.hpp"

#include "loader/copy_on_write.hpp"
#include "loader/own_loads.hpp"
#include "loader/paths.hpp"
#include "loader/soname.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

constinit CopyOnWrite<std::string> given_stub_folder;

}  // namespace

std::string stub_folder(const Host& host) {
  if (const std::string* given = given_stub_folder.get()) return *given;
  for (const LoadedObject& object : host.objects()) {
    if (object.holds_latebind && is_latebind(object.link.soname)) {
      return join_path(parent_of(real_path(object.path)), "latebind/stubs");
    }
  }
  return {};
}

void set_stub_folder(const std::string& folder) { given_stub_folder.set(folder); }

const latebind_stub* control_of(const SharedObject& object) {
  auto* get = object.function<const latebind_stub*()>(stub_marker);
  return get != nullptr && object.holds(reinterpret_cast<void*>(get)) ? get() : nullptr;
}

Expected<const latebind_stub*> open_stub(std::string_view name) {
  const auto is_it = [start = concat("lib", name)](std::string_view file) {
    return file.starts_with(start + ".so") || file.starts_with(start + "_");
  };
  const Host host;
  for (const LoadedObject& loaded : host.objects()) {
    const auto object =
        is_it(loaded.link.soname) ? SharedObject::if_loaded(loaded.path) : std::nullopt;
    if (const latebind_stub* control = object ? control_of(*object) : nullptr) return control;
  }
  const std::string folder = stub_folder(host);
  if (folder.empty()) {
    return Rejection{Result::not_found, "a static latebind needs latebind_set_stub_folder"};
  }
  for (const std::string& file : list_folder(folder, is_it)) {
    if (!file.ends_with(".so")) continue;
    // So that `auto` does not take it for the host's choice.
    const OwnLoad load({join_path(folder, file)});
    auto object = SharedObject::load(join_path(folder, file));
    if (!object) return object.rejection();
    if (const latebind_stub* control = control_of(*object)) {
      object->keep_forever();
      return control;
    }
  }
  return Rejection{Result::not_found, concat("there is no stub \"", name, "\" in ", folder)};
}

}  // namespace latebind::detail::loader
