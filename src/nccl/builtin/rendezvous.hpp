// Hands a file in memory to the processes that know a name. The file has no path and the socket is
// abstract, so neither outlasts its users, however they end.
#pragma once

#include <string>
#include <utility>

namespace latebind::detail::nccl::builtin {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }

 private:
  int number_;
};

// The first process to come is the host. Only the same user is given the file, or believed.
class Rendezvous {
 public:
  explicit Rendezvous(std::string name) : name_(std::move(name)) {}

  // The host's new, empty file, or a guest's copy of it. Empty until there is one.
  Descriptor seek();
  [[nodiscard]] bool is_host() const { return is_host_; }
  void serve_guests(int file);

 private:
  std::string name_;
  Descriptor socket_;
  bool is_host_ = false;
};

}  // namespace latebind::detail::nccl::builtin
