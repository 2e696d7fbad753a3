#include "loader/places.hpp"

#include <algorithm>

#include "config.hpp"
#include "loader/paths.hpp"
#include "loader/soname.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

void add(Places& places, const std::vector<std::string>& folders, std::string_view source) {
  for (const std::string& folder : folders) places.push_back({folder, std::string(source)});
}

// A variable holds one prefix or several. One that names a program, as MPICC does, stands for that
// program's prefix, and one that names the library for its folder.
void add_variable(Places& prefixes, std::string_view variable) {
  const std::string value = environment(variable);
  for (const auto entry : split(value, ':')) {
    if (!trim(entry).starts_with('/') && !trim(entry).starts_with("~/")) continue;
    std::string prefix = absolute_path(trim(entry));
    if (file_name(parent_of(prefix)) == "bin" && !is_folder(prefix)) {
      prefix = std::string(parent_of(parent_of(prefix)));
    } else if (contains(file_name(prefix), ".so") && !is_folder(prefix)) {
      prefix = std::string(parent_of(prefix));
    }
    prefixes.push_back({prefix, std::string(variable)});
  }
}

// In a framework, the code that uses latebind is a library, and its RPATH finds the providers.
bool is_part_of_application(const LoadedObject& object) {
  return object.path.empty() || (object.holds_latebind && !is_latebind(object.link.soname)) ||
         std::ranges::any_of(object.link.needed, is_latebind);
}

}  // namespace

Places under_prefixes(const Places& prefixes, const Provider& provider) {
  const std::string subfolders =
      concat("lib lib64 lib/", config::triplet, " targets/*/lib ", provider.prefix_subfolders);
  Places places;
  for (const Place& prefix : prefixes) {
    places.push_back(prefix);
    if (!is_folder(prefix.path)) continue;
    for (const auto subfolder : words(subfolders)) {
      auto folders = expand(prefix.path, subfolder);
      std::erase_if(folders, [](const std::string& folder) { return !is_folder(folder); });
      add(places, folders, prefix.source);
    }
  }
  return places;
}

Places application_prefixes(const Settings& settings) {
  Places prefixes;
  add(prefixes, settings.folders, "added by the application");
  return prefixes;
}

std::string saved_name_of(std::string_view variable) { return concat("LATEBIND_SAVED_", variable); }

Places variable_places(const Provider& provider) {
  Places prefixes;
  for (const auto variable : words(provider.variables)) {
    add_variable(prefixes, variable);
    add_variable(prefixes, saved_name_of(variable));
  }
  return under_prefixes(prefixes, provider);
}

Places run_path_places(const Host& host) {
  Places places;
  Places after_library_path;
  for (const LoadedObject& object : host.objects()) {
    if (!is_part_of_application(object)) continue;
    add(places, run_path_folders(object.link.rpath, object.path), "RPATH");
    add(after_library_path, run_path_folders(object.link.runpath, object.path), "RUNPATH");
  }
  add(places, host.library_path(), "LD_LIBRARY_PATH");
  places.insert(places.end(), after_library_path.begin(), after_library_path.end());
  return places;
}

Places environment_places(const Provider& provider, const Places& site_packages) {
  Places prefixes;
  for (const Place& site : site_packages) {
    for (const auto wheel : words(provider.wheels)) {
      add(prefixes, expand(site.path, wheel), site.source);
    }
  }
  add_variable(prefixes, "CONDA_PREFIX");
  add_variable(prefixes, "CMAKE_PREFIX_PATH");
  return under_prefixes(prefixes, provider);
}

Places system_places(const Provider& provider) {
  Places places;
  add(places, default_folders(), "default folder");
  for (const std::string& folder : default_folders()) {
    for (const auto subfolder : words(provider.system_subfolders)) {
      const std::string path = join_path(folder, subfolder);
      if (is_folder(path)) places.push_back({path, "default folder"});
    }
  }
  return places;
}

Places usual_places(const Provider& provider) {
  Places prefixes;
  for (const auto entry : words(provider.usual_prefixes)) {
    if (entry.starts_with('$')) {
      add_variable(prefixes, entry.substr(1));
    } else {
      add(prefixes, expand("/", entry), "usual prefix");
    }
  }
  prefixes.push_back({"/usr/local", "usual prefix"});
  return under_prefixes(prefixes, provider);
}

}  // namespace latebind::detail::loader
