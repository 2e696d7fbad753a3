#include "cli/env.hpp"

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

enum class Use {
  // Goes first in a list of folders.
  list,
  // Replaces the variable's value.
  value,
  // The same, but the value that it replaces tells the search where a real provider is.
  place,
};

struct Setting {
  // Empty for every API.
  std::string_view api;
  Use use;
  std::string_view variables;
  // A path in the prefix, if it is empty or starts with a slash.
  std::string_view value;
};

constexpr Setting settings[] = {
    {"", Use::list, "CMAKE_PREFIX_PATH", ""},
    {"", Use::list, "PKG_CONFIG_PATH", "/lib/pkgconfig"},
    {"", Use::list, "CPATH", "/link/include"},
    {"", Use::list, "LIBRARY_PATH", "/link/lib"},
    {"nccl", Use::place, "NCCL_HOME NCCL_ROOT NCCL_ROOT_DIR NCCL_DIR", ""},
    {"nccl", Use::place, "NCCL_LIB_DIR", "/lib"},
    {"nccl", Use::value, "NCCL_INCLUDE_DIR", "/include"},
    {"blas", Use::place, "OpenBLAS_HOME", ""},
    // FindBLAS and FindLAPACK would otherwise take any MKL or FlexiBLAS first.
    {"blas", Use::value, "BLA_VENDOR", "Generic"},
    {"lapack", Use::value, "BLA_VENDOR", "Generic"},
    {"mpi", Use::list, "PATH", "/bin"},
    {"mpi", Use::place, "MPI_HOME", ""},
    {"mpi", Use::place, "MPICC", "/bin/mpicc"},
    {"mpi", Use::value, "MPICXX", "/bin/mpicxx"},
};

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

class Exports {
 public:
  void apply(const Setting& setting, const std::string& prefix) {
    const bool is_path = setting.value.empty() || setting.value.starts_with('/');
    const std::string value = concat(is_path ? prefix : "", setting.value);
    for (const auto variable : words(setting.variables)) {
      if (setting.use == Use::list) {
        put_first(variable, value);
        continue;
      }
      const std::string old = std::exchange(value_of(variable), value);
      const bool is_providers = !old.empty() && !contains(old, concat("/latebind/", setting.api));
      if (setting.use == Use::place && is_providers)
        value_of(loader::saved_name_of(variable)) = old;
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
    exports.apply({"", Use::value, "latebind_DIR", "/cmake/latebind"}, libdir);
  }
  for (const std::string& api : apis) {
    for (const Setting& setting : settings) {
      if (setting.api.empty() || setting.api == api) exports.apply(setting, prefix_of(api));
    }
  }
  exports.print();
  return 0;
}

}  // namespace latebind::detail::cli
