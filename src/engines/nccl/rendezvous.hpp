// Hands a file in memory to the processes that know a name. The file has no path and the socket is
// abstract, so neither outlasts its users, however they end.
#pragma once

#include <string>
#include <utility>

#include "engines/nccl/descriptor.hpp"

namespace latebind::detail::nccl::builtin {

// The first process to bind is the server. Each side accepts only the same user.
class Rendezvous {
 public:
  explicit Rendezvous(std::string name) : name_(std::move(name)) {}

  // The server's new, empty file, or a client's copy of it. Empty until there is one.
  Descriptor try_get_file();
  [[nodiscard]] bool is_server() const { return is_server_; }
  void serve_clients(int file);

 private:
  Descriptor receive_file();

  std::string name_;
  Descriptor socket_;
  bool is_server_ = false;
};

}  // namespace latebind::detail::nccl::builtin
