#include "cli/prefix.hpp"

#include <filesystem>
#include <iostream>

#include "config.hpp"
#include "loader/paths.hpp"

namespace latebind::detail::cli {

std::string prefix_of(std::string_view name) {
  const std::filesystem::path command = loader::real_path("/proc/self/exe");
  return (command.parent_path() / config::bindir_to_libdir / "latebind" / name).lexically_normal();
}

int print_prefix(const std::string& name) {
  const std::string prefix = prefix_of(name);
  if (!loader::is_folder(prefix)) {
    std::cerr << "latebind: " << prefix << " does not exist. Run `meson install`, and then the "
              << "installed command.\n";
    return 1;
  }
  std::cout << prefix << '\n';
  return 0;
}

}  // namespace latebind::detail::cli
