#include "loader/bytes.hpp"

#include <unistd.h>
#include <cerrno>

namespace latebind::detail::loader {

std::string Bytes::head(size_t count) const {
  std::string text(std::min<uint64_t>(count, size_), '\0');
  if (!text.empty() && !copy_to(text.data(), text.size())) text.clear();
  return text;
}

std::optional<std::string> Bytes::string(uint64_t offset, size_t limit) const {
  constexpr size_t usual_size = 128;
  for (const size_t size : {std::min(limit + 1, usual_size), limit + 1}) {
    const std::string text = from(offset).head(size);
    if (const size_t end = text.find('\0'); end != std::string::npos) return text.substr(0, end);
  }
  return std::nullopt;
}

bool Bytes::read_to(void* target, size_t count) const {
  const auto offset = static_cast<off_t>(start_);
  return TEMP_FAILURE_RETRY(pread(descriptor_, target, count, offset)) ==
         static_cast<ssize_t>(count);
}

}  // namespace latebind::detail::loader
