#include "loader/file.hpp"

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
  throw_if_shortage(error);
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

Expected<File> File::open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return explain(errno, path);
  if (!S_ISREG(status.st_mode)) return not_a_file(status.st_mode);

  // The name may lead elsewhere by now, hence O_NONBLOCK and the second look.
  File file;
  file.descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file.descriptor_ < 0 || fstat(file.descriptor_, &status) != 0) return explain(errno, path);
  file.size_ = status.st_size;
  return file;
}

File::~File() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
  if (descriptor_ >= 0) close(descriptor_);
}

std::string_view File::map() const {
  if (mapping_.empty() && size_ > 0) {
    void* memory = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (memory != MAP_FAILED) mapping_ = {static_cast<char*>(memory), size_};
  }
  return {mapping_.data(), mapping_.size()};
}

}  // namespace latebind::detail::loader
