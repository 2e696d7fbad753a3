#include "engines/nccl/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <array>

#include "engines/nccl/error.hpp"

namespace latebind::detail::nccl::builtin {

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  const int error = errno;
  close(number_);
  errno = error;
}

Descriptor Descriptor::adopt(const std::function<int()>& open) {
  constexpr int first_free = STDERR_FILENO + 1;
  // Reading or writing these fails as it does on a closed descriptor, so no other thread's output
  // lands in our file even for a moment.
  std::array<Descriptor, first_free> placeholders;
  for (int number = 0; number < first_free; ++number) {
    if (fcntl(number, F_GETFD) >= 0) continue;
    placeholders[number] = Descriptor(::open("/", O_PATH | O_CLOEXEC));
  }
  Descriptor opened(open());
  // Another thread may have closed one meanwhile.
  if (opened && *opened < first_free) {
    opened = Descriptor(fcntl(*opened, F_DUPFD_CLOEXEC, first_free));
  }
  require(opened || (errno != EMFILE && errno != ENFILE), ncclSystemError,
          "the process has no file descriptor left, and each communicator needs some. Raise "
          "RLIMIT_NOFILE (ulimit -n), or destroy communicators.");
  return opened;
}

Descriptor Descriptor::require_from(const char* function, const std::function<int()>& open) {
  Descriptor opened = adopt(open);
  checked(*opened, function);
  return opened;
}

}  // namespace latebind::detail::nccl::builtin
