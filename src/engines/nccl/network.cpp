#include "engines/nccl/network.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "engines/nccl/error.hpp"
#include "loader/process.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

socklen_t length_of(const sockaddr& address) {
  return address.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
}

std::string numeric_host(const sockaddr& address) {
  std::array<char, 128> text{};
  getnameinfo(&address, length_of(address), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

struct Interface {
  std::string name;
  SocketAddress address;
};

// Those that are up, with IPv4 first. A link-local address means nothing on another machine.
std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<Interface> all;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* it = first; it != nullptr; it = it->ifa_next) {
      if (it->ifa_addr == nullptr || it->ifa_addr->sa_family != family) continue;
      SocketAddress address{};
      std::memcpy(&address, it->ifa_addr, length_of(*it->ifa_addr));
      const bool is_link_local = family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address.v6.sin6_addr);
      if ((it->ifa_flags & IFF_RUNNING) && !is_link_local) all.push_back({it->ifa_name, address});
    }
  }
  return all;
}

// A filter lists prefixes, or whole names after "=". A leading "^" inverts it.
bool passes(std::string_view name, std::string_view filter) {
  const bool is_inverted = filter.starts_with('^');
  if (is_inverted) filter.remove_prefix(1);
  const bool is_exact = filter.starts_with('=');
  if (is_exact) filter.remove_prefix(1);
  return is_inverted != std::ranges::any_of(split(filter, ','), [&](std::string_view item) {
           return is_exact ? name == item : name.starts_with(item);
         });
}

Descriptor socket_for(const SocketAddress& address) {
  return Descriptor::require_from(
      "socket", [&] { return socket(address.any.sa_family, SOCK_STREAM | socket_flags, 0); });
}

struct Header {
  uint32_t numbers, text_bytes;
};

}  // namespace

std::string describe(const SocketAddress& address) {
  return concat(numeric_host(address.any), " port ", ntohs(address.v4.sin_port));
}

SocketAddress choose_own_address(bool prefers_loopback) {
  const std::string setting(trim(loader::environment("NCCL_SOCKET_IFNAME")));
  std::vector<std::string_view> filters{"ib", "^docker,lo,virbr", "docker", "lo"};
  if (prefers_loopback) filters = {"=lo"};
  if (!setting.empty()) filters = {setting};
  const std::vector<Interface> interfaces = list_interfaces();
  for (const std::string_view filter : filters) {
    for (const auto& [name, address] : interfaces) {
      if (passes(name, filter)) return address;
    }
  }
  throw Error{ncclSystemError,
              concat("the ranks connect over TCP, and no suitable network interface is up. "
                     "NCCL_SOCKET_IFNAME is \"",
                     printable(setting), "\". Name an interface that has an address.")};
}

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)), owner_(getpid()) {}

void Socket::close() {
  if (descriptor_ && getpid() == owner_) shutdown(*descriptor_, SHUT_RDWR);
  descriptor_ = {};
}

Socket listen_at(SocketAddress& address) {
  Socket listener(socket_for(address));
  socklen_t size = length_of(address.any);
  checked(bind(*listener, &address.any, size), "bind");
  checked(listen(*listener, SOMAXCONN), "listen");
  checked(getsockname(*listener, &address.any, &size), "getsockname");
  return listener;
}

Connection::Connection(Descriptor socket) : socket_(std::move(socket)) {
  const int yes = 1;
  setsockopt(*socket_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

Connection Connection::to(const SocketAddress& address) {
  Connection made(socket_for(address));
  if (connect(*made.socket_, &address.any, length_of(address.any)) != 0 && errno != EINPROGRESS) {
    made.error_ = errno;
  }
  return made;
}

std::optional<Connection> Connection::accept_from(const Socket& listener) {
  Descriptor socket =
      Descriptor::adopt([&] { return accept4(*listener, nullptr, nullptr, socket_flags); });
  if (!socket) return std::nullopt;
  return Connection(std::move(socket));
}

void Connection::send(const Packet& packet) {
  const Header header{static_cast<uint32_t>(packet.numbers.size()),
                      static_cast<uint32_t>(packet.text.size())};
  unsent_.append(reinterpret_cast<const char*>(&header), sizeof(header));
  unsent_.append(reinterpret_cast<const char*>(packet.numbers.data()),
                 header.numbers * sizeof(uint64_t));
  unsent_ += packet.text;
  flush();
}

void Connection::flush() {
  while (!unsent_.empty() && error_ == 0) {
    const ssize_t sent = ::send(*socket_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN) return;
    if (sent < 0) error_ = errno;
    if (sent > 0) unsent_.erase(0, sent);
  }
}

std::optional<Packet> Connection::receive(size_t max_bytes) {
  flush();
  // It reads no further than one packet, so that the end is seen only after the last.
  const auto read_up_to = [&](size_t bytes) {
    for (std::array<char, 4096> block{}; unread_.size() < bytes;) {
      const ssize_t got =
          recv(*socket_, block.data(), std::min(block.size(), bytes - unread_.size()), 0);
      if (got > 0) {
        unread_.append(block.data(), got);
        continue;
      }
      if (error_ == 0 && (got == 0 || errno != EAGAIN)) error_ = got == 0 ? ECONNRESET : errno;
      return false;
    }
    return true;
  };
  Header header{};
  if (!read_up_to(sizeof(header))) return std::nullopt;
  std::memcpy(&header, unread_.data(), sizeof(header));
  const size_t number_bytes = header.numbers * sizeof(uint64_t);
  if (header.numbers == 0 || number_bytes + header.text_bytes > max_bytes) {
    error_ = EPROTO;
    return std::nullopt;
  }
  if (!read_up_to(sizeof(header) + number_bytes + header.text_bytes)) return std::nullopt;
  Packet packet{std::vector<uint64_t>(header.numbers),
                unread_.substr(sizeof(header) + number_bytes)};
  std::memcpy(packet.numbers.data(), unread_.data() + sizeof(header), number_bytes);
  unread_.clear();
  return packet;
}

}  // namespace latebind::detail::nccl::builtin
