#include "cli/commands.hpp"

#include <algorithm>
#include <iostream>
#include <map>

#include "cli/apis.hpp"
#include "cli/child.hpp"
#include "cli/prefix.hpp"
#include "loader/paths.hpp"
#include "loader/places.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::cli {
namespace {

constexpr Variable for_every_api[] = {{Use::list, "CMAKE_PREFIX_PATH", ""},
                                      {Use::list, "PKG_CONFIG_PATH", "/lib/pkgconfig"},
                                      {Use::list, "CPATH", "/link/include"},
                                      {Use::list, "LIBRARY_PATH", "/link/lib"}};

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

class Exports {
 public:
  void apply(const Variable& variable, const std::string& prefix) {
    const bool is_path = variable.value.empty() || variable.value.starts_with('/');
    const std::string value = concat(is_path ? prefix : "", variable.value);
    if (variable.use == Use::list) return put_first(variable.name, value);
    const std::string old = std::exchange(value_of(variable.name), value);
    const bool is_ours = contains(old, concat("/latebind/", loader::file_name(prefix)));
    if (variable.use == Use::place && !old.empty() && !is_ours) {
      value_of(loader::saved_name_of(variable.name)) = old;
    }
  }

  void put_first(std::string_view variable, const std::string& folder) {
    std::string& list = value_of(variable);
    if (list.empty()) {
      list = folder;
      return;
    }
    // Empty elements mean the working directory, so they stay as they are.
    std::string rest = concat(":", list, ":");
    if (const size_t found = rest.find(concat(":", folder, ":")); found != std::string::npos) {
      rest.erase(found, folder.size() + 1);
    }
    list = folder + rest.substr(0, rest.size() - 1);
  }

  void print() const {
    for (const auto& [variable, value] : values_) {
      std::cout << "export " << variable << '=' << shell_quoted(value) << '\n';
    }
  }

 private:
  std::string& value_of(std::string_view variable) {
    return values_.try_emplace(std::string(variable), loader::environment(variable)).first->second;
  }

  std::map<std::string, std::string> values_;
};

// On LD_LIBRARY_PATH such a folder would outrank every program's RUNPATH.
bool is_searched_by_default(const std::string& folder) {
  return std::ranges::count(loader::default_folders(), folder, loader::real_path) > 0;
}

}  // namespace

int print_environment(std::vector<std::string> apis) {
  if (apis.empty()) apis = api_names();
  const std::string libdir(loader::parent_of(loader::parent_of(installed_prefix_of(apis[0]))));
  if (libdir.find_first_of(":;") != std::string::npos) {
    std::cerr << "latebind env: a list of folders cannot hold " << printable(libdir)
              << ". Move the install to a path with no colon or semicolon.\n";
    return exit_failure;
  }
  Exports exports;
  if (!is_searched_by_default(libdir)) {
    exports.put_first("LD_LIBRARY_PATH", libdir);
    exports.put_first("PKG_CONFIG_PATH", libdir + "/pkgconfig");
    exports.apply({Use::value, "latebind_DIR", "/cmake/latebind"}, libdir);
  }
  for (const std::string& api : apis) {
    for (const auto variables :
         {std::span<const Variable>(for_every_api), apis_named({api})[0].variables}) {
      for (const Variable& variable : variables) exports.apply(variable, prefix_of(api));
    }
  }
  exports.print();
  return 0;
}

}  // namespace latebind::detail::cli
