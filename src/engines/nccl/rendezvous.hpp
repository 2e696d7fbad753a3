// Hands a file in memory to the processes that know a name. The file has no path and the socket is
// abstract, so neither outlasts its users, however they end.
#pragma once

#include <string>
#include <utility>

#include "engines/nccl/descriptor.hpp"

namespace latebind::detail::nccl::builtin {

// The first process to come is the host. Only the same user is given the file, or believed.
class Rendezvous {
 public:
  explicit Rendezvous(std::string name) : name_(std::move(name)) {}

  // The host's new, empty file, or a guest's copy of it. Empty until there is one.
  Descriptor seek();
  [[nodiscard]] bool is_host() const { return is_host_; }
  void serve_guests(int file);

 private:
  Descriptor receive_file();

  std::string name_;
  Descriptor socket_;
  bool is_host_ = false;
};

}  // namespace latebind::detail::nccl::builtin
