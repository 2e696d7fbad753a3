// The few TCP messages by which processes on several machines find each other. Nothing here waits.
#pragma once

#include <netinet/in.h>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nccl/builtin/descriptor.hpp"

namespace latebind::detail::nccl::builtin {

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

// "10.0.0.1 port 4711"
std::string describe(const SocketAddress& address);

// As in NCCL: of an interface that NCCL_SOCKET_IFNAME allows, or else of the likeliest one.
SocketAddress choose_own_address(bool prefers_loopback);

// Whether a name or a numeric address is this machine's.
bool is_this_machine(const std::string& host);

// Listens on a free port, which it puts in `address`.
Descriptor listen_at(SocketAddress& address);

class Connection {
 public:
  struct Message {
    std::vector<uint64_t> numbers;
    std::string text{};
  };

  static Connection to(const SocketAddress& address);
  static std::optional<Connection> accept_from(const Descriptor& listener);

  // What the socket does not take at once is sent by later calls of `receive`.
  void send(const Message& message);
  // A message of more than `max_bytes` breaks the connection.
  std::optional<Message> receive(size_t max_bytes);
  void hang_up() { socket_ = {}; }

  // Why it has ended, as an errno; 0 while it lasts. Messages that came before can still be read.
  [[nodiscard]] int error() const { return error_; }

 private:
  explicit Connection(Descriptor socket);
  void flush();

  Descriptor socket_;
  std::string unsent_, unread_;
  int error_ = 0;
};

}  // namespace latebind::detail::nccl::builtin
