#include "engines/nccl/rendezvous.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <cstring>

#include "engines/nccl/error.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// One byte, with a file descriptor beside it.
struct FdMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
  msghdr message{nullptr, 0, &data, 1, control, sizeof(control), 0};
};

bool is_same_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

Descriptor Rendezvous::receive_file() {
  require(is_same_user(*socket_), ncclInvalidUsage, "the communicator belongs to another user");
  Descriptor file = Descriptor::adopt([&] {
    FdMessage buffer;
    const ssize_t received = recvmsg(*socket_, &buffer.message, MSG_CMSG_CLOEXEC);
    if (received == 0) errno = ECONNRESET;
    if (received <= 0) return -1;
    // The kernel drops a descriptor that the process has no room for.
    errno = EMFILE;
    const cmsghdr* header = CMSG_FIRSTHDR(&buffer.message);
    int number = -1;
    if (header != nullptr && header->cmsg_len == CMSG_LEN(sizeof(number))) {
      std::memcpy(&number, CMSG_DATA(header), sizeof(number));
    }
    return number;
  });
  require(file || errno == EAGAIN, ncclRemoteError, "the first rank to join has died or given up");
  return file;
}

Descriptor Rendezvous::try_get_file() {
  if (socket_) return receive_file();

  sockaddr_un address{AF_UNIX, {}};
  const size_t length = name_.copy(address.sun_path + 1, sizeof(address.sun_path) - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  const auto* place = reinterpret_cast<const sockaddr*>(&address);
  Descriptor attempt = Descriptor::require_from(
      "socket", [] { return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
  is_server_ = bind(*attempt, place, size) == 0;
  if (!is_server_) {
    if (errno != EADDRINUSE) checked(-1, "bind");
    // The server may not be listening yet.
    if (connect(*attempt, place, size) == 0) socket_ = std::move(attempt);
    return {};
  }
  checked(listen(*attempt, SOMAXCONN), "listen");
  socket_ = std::move(attempt);
  Descriptor file = Descriptor::require_from(
      "memfd_create", [] { return memfd_create("latebind-nccl", MFD_CLOEXEC); });
  checked(fchmod(*file, S_IRUSR | S_IWUSR), "fchmod");
  return file;
}

void Rendezvous::serve_clients(int file) {
  if (!is_server_) return;
  const auto accept = [&] { return accept4(*socket_, nullptr, nullptr, SOCK_CLOEXEC); };
  while (const Descriptor client = Descriptor::adopt(accept)) {
    FdMessage buffer;
    cmsghdr* header = CMSG_FIRSTHDR(&buffer.message);
    header->cmsg_len = CMSG_LEN(sizeof(file));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &file, sizeof(file));
    if (is_same_user(*client)) sendmsg(*client, &buffer.message, MSG_NOSIGNAL | MSG_DONTWAIT);
  }
}

}  // namespace latebind::detail::nccl::builtin
