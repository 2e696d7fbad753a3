#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latebind::detail::loader {

// A bounds-checked view of bytes that may be anything, in memory or in an open file. For the few
// bytes that the loader wants of a library, reading is far cheaper than mapping.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::string_view memory) : memory_(memory.data()), size_(memory.size()) {}
  Bytes(int descriptor, uint64_t size) : descriptor_(descriptor), size_(size) {}

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // Up to `size` bytes from `offset` on; empty past the end.
  [[nodiscard]] Bytes from(uint64_t offset, uint64_t size = UINT64_MAX) const {
    Bytes part = *this;
    part.start_ += std::min(offset, size_);
    part.size_ = std::min(size, size_ - std::min(offset, size_));
    return part;
  }

  // Element `index` of an array that starts at the first byte.
  template <class Value>
  [[nodiscard]] std::optional<Value> element(uint64_t index = 0) const {
    Value value;
    if (index >= size_ / sizeof(Value)) return std::nullopt;
    if (!from(index * sizeof(Value)).copy_to(&value, sizeof(Value))) return std::nullopt;
    return value;
  }

  // The first `count` elements, or as many as there are.
  template <class Value>
  [[nodiscard]] std::vector<Value> elements(uint64_t count) const {
    std::vector<Value> values(std::min(count, size_ / sizeof(Value)));
    if (!values.empty() && !copy_to(values.data(), values.size() * sizeof(Value))) values.clear();
    return values;
  }

  // The first `count` bytes, or as many as there are.
  [[nodiscard]] std::string head(size_t count) const;

  // The NUL-terminated string at `offset`, if it has at most `limit` bytes.
  [[nodiscard]] std::optional<std::string> string(uint64_t offset, size_t limit) const;

 private:
  bool copy_to(void* target, size_t count) const {
    if (descriptor_ >= 0) return read_to(target, count);
    std::memcpy(target, memory_ + start_, count);
    return true;
  }
  bool read_to(void* target, size_t count) const;

  const char* memory_ = nullptr;
  int descriptor_ = -1;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
};

}  // namespace latebind::detail::loader
