#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "loader/report.hpp"

namespace latebind::detail::loader {

// A regular file, mapped for reading. Only the pages that are looked at get read.
class MappedFile {
 public:
  // Never blocks on a FIFO and never opens a device.
  static Checked<MappedFile> open(const std::string& path);

  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace latebind::detail::loader
