// File names and folders, as plain strings of bytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace latebind::detail::loader {

std::string_view file_name(std::string_view path);
std::string_view parent_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);

// Relative paths start at the working directory, and `~/` at the home folder.
std::string absolute_path(std::string_view path);

// With every link followed; empty if that fails.
std::string real_path(const std::string& path);

bool is_folder(const std::string& path);

// The names in `folder` that pass `wanted`, highest version first. Sets errno, to 0 on success.
std::vector<std::string> list_folder(const std::string& folder,
                                     const std::function<bool(std::string_view)>& wanted);

inline bool holds_file(const std::string& folder, std::string_view start) {
  return !list_folder(folder, [&](auto name) { return name.starts_with(start); }).empty();
}

// The paths under `folder` that match `pattern`, whose parts may hold wildcards. `folder` is taken
// literally.
std::vector<std::string> expand(const std::string& folder, std::string_view pattern);

// A shortage says nothing about a file, so the search is abandoned and nothing is remembered.
void throw_if_shortage(int error_number);

std::string error_text(int error_number);

}  // namespace latebind::detail::loader
