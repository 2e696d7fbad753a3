#include "loader/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <climits>

#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

Rejection explain(int error, const std::string& path) {
  if (error == ELOOP) {
    return {Result::unreadable, "it is a loop of symbolic links", "remove or repair the link"};
  }
  if (error != ENOENT && error != ENOTDIR) {
    return {Result::unreadable, concat("it cannot be read: ", error_text(error)),
            error == EACCES ? "give this user access to the file and the folders above it"
                            : "check the path and its file system"};
  }
  std::array<char, PATH_MAX> target{};
  if (readlink(path.c_str(), target.data(), target.size() - 1) > 0) {
    return {Result::unreadable, concat("it is a dangling link to ", target.data()),
            "reinstall the library, or remove the link"};
  }
  return {Result::not_found, "there is no such file or folder", "check the path"};
}

Rejection not_a_file(mode_t mode) {
  const char* kind = S_ISDIR(mode)    ? "folder"
                     : S_ISFIFO(mode) ? "FIFO"
                     : S_ISSOCK(mode) ? "socket"
                                      : "device";
  return {Result::unreadable, concat("it is a ", kind, ", not a file"),
          "remove it, or put the library in its place"};
}

}  // namespace

Checked<MappedFile> MappedFile::open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return explain(errno, path);
  if (!S_ISREG(status.st_mode)) return not_a_file(status.st_mode);

  // The name may lead elsewhere by now, hence O_NONBLOCK and the second look.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return explain(errno, path);
  const size_t size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
  void* memory = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  const int error = errno;
  close(descriptor);
  if (memory == MAP_FAILED) return explain(error, path);

  MappedFile file;
  file.bytes_ = {static_cast<const char*>(memory), size};
  return file;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace latebind::detail::loader
