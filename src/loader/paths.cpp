#include "loader/paths.hpp"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "loader/limits.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, std::max<size_t>(slash, 1));
}

std::string join_path(std::string_view folder, std::string_view name) {
  return concat(folder, folder.ends_with('/') ? "" : "/", name);
}

std::string absolute_path(std::string_view path) {
  std::string start;
  if (path.starts_with("~/") && environment("HOME").starts_with('/')) {
    start = environment("HOME");
    path.remove_prefix(1);
  } else if (!path.starts_with('/')) {
    start = real_path(".");
    if (start.empty()) start = "/proc/self/cwd";  // It was deleted; never mistake it for the root.
  }
  for (const auto part : split(path, '/')) {
    if (part != ".") start = join_path(start, part);
  }
  return start.empty() ? "/" : start;
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::vector<std::string> list_folder(const std::string& folder,
                                     const std::function<bool(std::string_view)>& wanted) {
  std::vector<std::string> names;
  std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) {
    throw_if_shortage(errno);
    return names;
  }
  size_t count = 0;
  while (const dirent* entry = readdir(listing.get())) {
    if (++count > limits::folder_entries) break;
    if (entry->d_name[0] != '.' && wanted(entry->d_name)) names.emplace_back(entry->d_name);
  }
  listing.reset();
  std::ranges::sort(names, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  errno = count > limits::folder_entries ? E2BIG : 0;
  return names;
}

std::vector<std::string> expand(const std::string& folder, std::string_view pattern) {
  std::vector<std::string> paths{folder};
  for (const auto view : split(pattern, '/')) {
    const std::string part(view);
    const auto matches = [&](std::string_view name) {
      return fnmatch(part.c_str(), name.data(), 0) == 0;
    };
    std::vector<std::string> deeper;
    for (const std::string& path : paths) {
      const auto names = contains(part, "*") ? list_folder(path, matches) : std::vector{part};
      for (const std::string& name : names) deeper.push_back(join_path(path, name));
    }
    paths = std::move(deeper);
  }
  return paths;
}

void throw_if_shortage(int error_number) {
  if (error_number == EMFILE || error_number == ENFILE || error_number == ENOMEM)
    throw std::bad_alloc();
}

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

}  // namespace latebind::detail::loader
