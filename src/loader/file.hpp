#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "loader/bytes.hpp"
#include "loader/report.hpp"

namespace latebind::detail::loader {

// A regular file, open for reading.
class File {
 public:
  // Never blocks on a FIFO and never opens a device.
  static Expected<File> open(const std::string& path);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(size_, other.size_);
    std::swap(mapping_, other.mapping_);
    return *this;
  }
  ~File();

  [[nodiscard]] Bytes bytes() const { return {descriptor_, size_}; }

  // For scanning the whole file. Empty on failure.
  [[nodiscard]] std::string_view map() const;

 private:
  int descriptor_ = -1;
  size_t size_ = 0;
  mutable std::span<char> mapping_;
};

}  // namespace latebind::detail::loader
