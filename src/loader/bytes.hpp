// Bounds-checked reads from a file's bytes, which may be anything.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace latebind::detail::loader {

// Everything from `offset` on; empty past the end.
inline std::string_view bytes_from(std::string_view bytes, uint64_t offset) {
  return offset < bytes.size() ? bytes.substr(offset) : std::string_view{};
}

// Element `index` of an array that starts at the first byte.
template <class Value>
std::optional<Value> read_element(std::string_view bytes, uint64_t index = 0) {
  if (index >= bytes.size() / sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data() + index * sizeof(Value), sizeof(Value));
  return value;
}

// The NUL-terminated string at `offset`, if it has at most `limit` bytes.
inline std::optional<std::string_view> read_string(std::string_view bytes, uint64_t offset,
                                                   size_t limit) {
  const std::string_view rest = bytes_from(bytes, offset).substr(0, limit + 1);
  const size_t end = rest.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return rest.substr(0, end);
}

}  // namespace latebind::detail::loader
