#include "apis/mpi/components.hpp"

#include <unistd.h>
#include <algorithm>
#include <optional>

#include "loader/file.hpp"
#include "loader/paths.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::join_path;

// Of the lines "name = value", the last one counts.
std::optional<std::string> parameter_in(const std::string& path, std::string_view name) {
  auto file = loader::File::open(path);
  if (!file) return std::nullopt;
  std::optional<std::string> value;
  for (auto line : split(file->map(), '\n')) {
    line = line.substr(0, line.find('#'));
    const size_t equals = line.find('=');
    if (equals != std::string_view::npos && trim(line.substr(0, equals)) == name) {
      value = trim(line.substr(equals + 1));
    }
  }
  return value;
}

}  // namespace

Components::Components(const loader::ElfInfo& elf)
    : elf_(elf), library_folder_(loader::parent_of(loader::real_path(std::string(elf.path())))) {
  const std::string chosen = loader::environment("OMPI_MCA_mca_base_component_path");
  for (const auto folder : split(chosen, ':')) {
    if (folder.starts_with('/')) folders_.emplace_back(folder);
  }
  if (!chosen.empty() || library_folder_.empty()) return;
  // The first is Open MPI's own layout, and the others are Debian's.
  for (const auto folder : words("openmpi openmpi/lib/openmpi3 openmpi/lib/openmpi")) {
    folders_.push_back(join_path(library_folder_, folder));
  }
}

bool Components::has(std::string_view component) const {
  const auto holds_it = [&](const std::string& folder) {
    return access(concat(folder, "/mca_", component, ".so").c_str(), F_OK) == 0;
  };
  return elf_.defines(concat("mca_", component, "_component")) ||
         std::ranges::any_of(folders_, holds_it);
}

bool Components::has_any(std::string_view components) const {
  return std::ranges::any_of(words(components), [&](auto component) { return has(component); });
}

// A framework's parameter lists the only components to use or, after a ^, those to leave out.
bool Components::is_turned_off(std::string_view component) const {
  const size_t gap = component.find('_');
  const std::string list = parameter(component.substr(0, gap));
  if (list.empty()) return false;
  const bool leaves_out = list.starts_with('^');
  const auto is_it = [&](auto name) { return trim(name) == component.substr(gap + 1); };
  const auto names = split(std::string_view(list).substr(leaves_out ? 1 : 0), ',');
  return std::ranges::any_of(names, is_it) == leaves_out;
}

std::string Components::parameter(std::string_view name) const {
  std::string value = loader::environment(concat("OMPI_MCA_", name));
  if (!value.empty()) return value;
  std::vector<std::string> files;
  if (const std::string home = loader::environment("HOME"); home.starts_with('/')) {
    files.push_back(join_path(home, ".openmpi/mca-params.conf"));
  }
  if (!library_folder_.empty()) {
    files.push_back(join_path(library_folder_, "../etc/openmpi-mca-params.conf"));
  }
  if (library_folder_.starts_with("/usr/lib")) {
    files.emplace_back("/etc/openmpi/openmpi-mca-params.conf");
  }
  for (const std::string& file : files) {
    if (auto found = parameter_in(file, name)) return *found;
  }
  return {};
}

}  // namespace latebind::detail::mpi
