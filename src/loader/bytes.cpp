#include "loader/bytes.hpp"

#include <unistd.h>
#include <array>
#include <cerrno>

namespace latebind::detail::loader {

std::string Bytes::head(size_t count) const {
  std::string text(std::min<uint64_t>(count, size_), '\0');
  if (!text.empty() && !copy_to(text.data(), text.size())) text.clear();
  return text;
}

std::optional<std::string> Bytes::string(uint64_t offset, size_t limit) const {
  std::string text;
  std::array<char, 128> block{};
  for (Bytes rest = from(offset, limit + 1); !rest.empty(); rest = rest.from(block.size())) {
    const size_t size = std::min<uint64_t>(rest.size_, block.size());
    if (!rest.copy_to(block.data(), size)) break;
    const size_t length = strnlen(block.data(), size);
    text.append(block.data(), length);
    if (length < size) return text;
  }
  return std::nullopt;
}

bool Bytes::read_to(void* target, size_t count) const {
  const auto offset = static_cast<off_t>(start_);
  return TEMP_FAILURE_RETRY(pread(descriptor_, target, count, offset)) ==
         static_cast<ssize_t>(count);
}

}  // namespace latebind::detail::loader
