// The few TCP messages by which processes on several machines find each other. Nothing here waits.
#pragma once

#include <netinet/in.h>
#include <sys/types.h>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engines/nccl/descriptor.hpp"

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

// Closing a socket does not end it while a forked child has a copy, so this also shuts it down,
// unless it is the child's copy.
class Socket {
 public:
  explicit Socket(Descriptor descriptor);
  Socket(Socket&&) = default;
  ~Socket() { close(); }

  int operator*() const { return *descriptor_; }
  void close();

 private:
  Descriptor descriptor_;
  pid_t owner_;
};

// Listens on a free port, which it puts in `address`.
Socket listen_at(SocketAddress& address);

struct Packet {
  std::vector<uint64_t> numbers;
  std::string text{};
};

class Connection {
 public:
  static Connection to(const SocketAddress& address);
  static std::optional<Connection> accept_from(const Socket& listener);

  // What the socket does not take at once is sent by later calls of `receive`.
  void send(const Packet& packet);
  // A packet of more than `max_bytes` breaks the connection.
  std::optional<Packet> receive(size_t max_bytes);
  void disconnect() { socket_.close(); }

  // Why it has ended, as an errno; 0 while it lasts. Packets that came before can still be read.
  [[nodiscard]] int error() const { return error_; }

 private:
  explicit Connection(Descriptor socket);
  void flush();

  Socket socket_;
  std::string unsent_, unread_;
  int error_ = 0;
};

}  // namespace latebind::detail::nccl::builtin
