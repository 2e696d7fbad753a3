// Hands a file in memory to the processes that know a name. The file has no path and the socket is
// abstract, so neither outlasts its users, however they end.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "nccl/builtin/descriptor.hpp"

namespace latebind::detail::nccl::builtin {

// The first process to come is the host. Only the same user is given the file, or believed.
class Rendezvous {
 public:
  // A name that `is_reused` may still be held by the host of the previous file.
  Rendezvous(std::string name, bool is_reused) : name_(std::move(name)), is_reused_(is_reused) {}

  // The host's new, empty file, or a guest's copy of it. Empty until there is one.
  Descriptor seek();
  [[nodiscard]] bool is_host() const { return is_host_; }
  // A guest that comes once `is_over` gets nothing.
  void serve_guests(int file, const std::function<bool()>& is_over);

 private:
  Descriptor receive_file();

  std::string name_;
  bool is_reused_;
  Descriptor socket_;
  bool is_host_ = false;
};

}  // namespace latebind::detail::nccl::builtin
