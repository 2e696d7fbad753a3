#pragma once

#include <functional>
#include <utility>

namespace latebind::detail::nccl::builtin {

// A file descriptor of ours. It is never 0, 1 or 2, which a program that has closed them may still
// write to, or expect its next file to get.
class Descriptor {
 public:
  // Takes what `open` returns, which is -1 for none. Fails if there are no descriptors left.
  static Descriptor adopt(const std::function<int()>& open);
  // For a system call that must succeed.
  static Descriptor require_from(const char* function, const std::function<int()>& open);

  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_ = -1;
};

}  // namespace latebind::detail::nccl::builtin
