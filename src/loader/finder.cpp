#include "loader/finder.hpp"

#include <sys/stat.h>
#include <algorithm>
#include <cerrno>

#include "loader/limits.hpp"
#include "loader/own_loads.hpp"
#include "loader/paths.hpp"
#include "loader/places.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {

Finder::Finder(const ApiSpec& spec, const Settings& settings, const Item& item, Host& host,
               Report& report, Visitor visitor)
    : spec_(spec),
      settings_(settings),
      host_(host),
      report_(report),
      visitor_(std::move(visitor)),
      is_by_soname_(item.kind == Item::Kind::soname) {
  for (const Provider& provider : spec.providers) {
    if (item.provider != nullptr && item.provider != &provider) continue;
    wanted_.push_back({&provider, is_by_soname_ ? std::vector<std::string_view>{item.text}
                                                : words(provider.sonames)});
  }
  // A soname that the user typed means that version of the library and no other.
  if (is_by_soname_) loosest_match_ = Match::versioned;
}

// The search order. docs/search.md has the same rows.
bool Finder::search_everywhere() {
  return in_preferred_places() ||                   // 1. What the API itself puts first
         in_process() ||                            // 2. A copy that is loaded
         under(application_prefixes(settings_)) ||  // 3. latebind_add_folder
         in_variables() ||                          // 4. NCCL_HOME and the like
         in(run_path_places(host_)) ||              // 5. RPATH, LD_LIBRARY_PATH, RUNPATH
         in_environments() ||                       // 6. Wheels, conda, CMAKE_PREFIX_PATH
         in_cache() || in(system_places) ||         // 7. ld.so.cache, then the system's folders
         in(usual_places);                          // 8. /usr/local/cuda and the like
}

void Finder::search_path(const Place& file_or_prefix) {
  is_named_ = true;
  if (is_folder(file_or_prefix.path)) {
    under({file_or_prefix});
  } else {
    offer({file_or_prefix.path, file_or_prefix.source, false, is_named_});
  }
}

std::vector<std::string_view> Finder::sonames() const {
  std::vector<std::string_view> names;
  for (const Wanted& wanted : wanted_) {
    for (const auto soname : wanted.sonames) {
      if (std::ranges::find(names, soname) == names.end()) names.push_back(soname);
    }
  }
  return names;
}

Places Finder::noting_absent(Places places) {
  for (const Place& place : places) {
    if (listings_.contains(place.path) || is_folder(place.path)) continue;
    report_.notes.push_back(concat(place.source, " names ", place.path, ", which is not a folder"));
  }
  return places;
}

bool Finder::in_preferred_places() {
  const ProbeHooks& hooks = *spec_.probe_hooks;
  const auto file =
      hooks.first_file != nullptr && !is_by_soname_ ? hooks.first_file() : std::nullopt;
  if (file && offer({file->path, file->source, true, true})) return true;
  return hooks.first_prefixes != nullptr && under(hooks.first_prefixes());
}

bool Finder::in_process() {
  for (const auto soname : sonames()) {
    for (const LoadedObject& object : host_.objects()) {
      std::string_view name = object.link.soname;
      if (name.empty()) name = file_name(object.path);
      if (match(name, soname) > loosest_match_ || is_own_load(object.path)) continue;
      if (offer({object.path, std::string(already_loaded), true, false})) return true;
    }
  }
  return false;
}

bool Finder::in_variables() {
  return in([&](const Provider& provider) { return noting_absent(variable_places(provider)); });
}

bool Finder::in_environments() {
  const Places sites = site_packages(host_);
  return in([&](const Provider& provider) { return environment_places(provider, sites); });
}

bool Finder::in_cache() {
  constexpr const char* source = "ld.so.cache";
  Expected<LdCache>& cache = host_.cache();
  if (!cache) {
    const Rejection& problem = cache.rejection();
    if (problem.result != Result::not_found) report_.add(ld_cache_path, source, problem);
    return false;
  }
  report_.places.push_back({ld_cache_path, source});
  for (const auto soname : sonames()) {
    for (const std::string& path : cache->paths_of(soname)) {
      if (offer({path, source})) return true;
    }
  }
  return false;
}

bool Finder::under(const Places& prefixes) {
  return in([&](const Provider& provider) { return under_prefixes(prefixes, provider); });
}

// Within a step the faster provider wins, whichever folder holds it.
bool Finder::in(const Places& places) {
  return std::ranges::any_of(wanted_, [&](const Wanted& wanted) { return in(places, wanted); });
}

bool Finder::in(const std::function<Places(const Provider&)>& places_of) {
  return std::ranges::any_of(
      wanted_, [&](const Wanted& wanted) { return in(places_of(*wanted.provider), wanted); });
}

bool Finder::in(const Places& places, const Wanted& wanted) {
  for (const Place& place : places) {
    if (listings_.size() == limits::folders && !listings_.contains(place.path)) {
      report_.add(
          place.path, place.source,
          {Result::over_limit, concat("the search ends after ", limits::folders, " folders"),
           concat("shorten ", place.source, ", or name the library in ", spec_.variable)});
      return true;
    }
    const std::vector<std::string>& files = library_files(place);
    for (const Match kind : {Match::exact, Match::versioned, Match::renamed, Match::unversioned}) {
      if (kind > loosest_match_) break;
      for (const auto soname : wanted.sonames) {
        for (const std::string& file : files) {
          if (match(file, soname) != kind) continue;
          if (offer({join_path(place.path, file), place.source, false, is_named_})) return true;
        }
      }
    }
  }
  return false;
}

const std::vector<std::string>& Finder::library_files(const Place& place) {
  const auto [entry, is_new] = listings_.try_emplace(place.path);
  std::vector<std::string>& files = entry->second;
  if (!is_new) return files;
  report_.places.push_back(place);

  const auto names = sonames();
  files = list_folder(place.path, [&](std::string_view file) {
    return std::ranges::any_of(names, [&](auto name) { return match(file, name) != Match::none; });
  });
  const int error = errno;
  if (error == 0 || error == ENOENT || error == ENOTDIR) return files;
  // A folder that cannot be listed may still let a file be opened by name.
  for (const auto name : names) {
    struct stat status {};
    if (lstat(join_path(place.path, name).c_str(), &status) == 0) files.emplace_back(name);
  }
  report_.notes.push_back(
      concat("cannot list ", place.path, " (", place.source, "): ", error_text(error)));
  return files;
}

// One file has many names, and is offered under the first.
bool Finder::offer(const Candidate& candidate) {
  struct stat status {};
  const char* path = candidate.path.c_str();
  const bool exists = stat(path, &status) == 0 || lstat(path, &status) == 0;
  if (exists && !offered_.emplace(status.st_dev, status.st_ino).second) return false;
  return visitor_(candidate);
}

}  // namespace latebind::detail::loader
