// What generic code knows of an API's functions. It knows no signature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace latebind::detail::dispatch {

// Rows of one width, so that a list of thousands needs no relocation when the program starts.
class FunctionNames {
 public:
  template <size_t count, size_t width>
  constexpr FunctionNames(const char (&names)[count][width]) : FunctionNames(names, count, width) {}
  constexpr FunctionNames(const void* rows, size_t count, size_t width)
      : rows_(rows), count_(count), width_(width) {}

  const char* operator[](size_t index) const {
    return static_cast<const char*>(rows_) + index * width_;
  }
  [[nodiscard]] size_t size() const { return count_; }

  // size() if it is not there.
  [[nodiscard]] size_t find(std::string_view name) const {
    size_t index = 0;
    while (index < count_ && name != (*this)[index]) ++index;
    return index;
  }

 private:
  const void* rows_;
  size_t count_;
  size_t width_;
};

// `status` is the type of the API's error codes.
enum class Returns : uint8_t { nothing, status, text, value };

}  // namespace latebind::detail::dispatch
