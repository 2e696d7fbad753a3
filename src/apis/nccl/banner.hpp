#pragma once

#include <string_view>

#include "loader/text.hpp"

namespace latebind::detail::nccl {

// "2.28.9+cuda13.0", from the read-only data that precedes the kernels. Empty if there is none.
inline std::string_view read_banner(std::string_view file) {
  constexpr std::string_view start = "NCCL version ";
  const std::string_view bytes = file.substr(0, size_t{64} << 20);
  for (size_t at = 0; (at = bytes.find(start, at)) != std::string_view::npos;) {
    at += start.size();
    std::string_view banner = bytes.substr(at, 32);
    banner = banner.substr(0, banner.find('\0'));
    if (contains(banner, "+cuda") && banner.front() >= '1' && banner.front() <= '9') return banner;
  }
  return {};
}

}  // namespace latebind::detail::nccl
