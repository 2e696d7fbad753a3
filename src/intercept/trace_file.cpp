#include "intercept/trace_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <mutex>

#include "loader/cancellation_guard.hpp"
#include "loader/log.hpp"
#include "loader/paths.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"
#include "loader/tsan.hpp"

namespace latebind::detail::intercept {
namespace {

// Its last digit is set when the ring wraps.
constexpr std::string_view heading_start = R"([{"ph":"M","name":"latebind","args":{"wrapped":0)";
constexpr std::string_view file_end = "]\n";

constinit ForkSafeMutex opening_mutex;
constinit std::atomic<bool> has_tried_to_open = false;
// Keeps it reachable in a forked child, for leak checkers.
[[gnu::used]] constinit TraceFile* parents_file = nullptr;

void warn_of_trace(const auto&... parts) {
  log(Level::warn, printable(concat("LATEBIND_TRACE: ", parts...)));
}

size_t allowed_bytes() {
  constexpr int default_megabytes = 64, most_megabytes = 16'000;
  const std::string given = loader::setting("LATEBIND_TRACE_SIZE");
  int megabytes = given.empty() ? default_megabytes : parse_number(given).value_or(0);
  if (megabytes <= 0 || megabytes > most_megabytes) {
    warn_of_trace("LATEBIND_TRACE_SIZE is \"", given, "\", not a whole number of megabytes up to ",
                  most_megabytes);
    megabytes = default_megabytes;
  }
  // Beyond this limit, a write would end the process.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<size_t>(megabytes * size_t{1'000'000}, limit.rlim_cur);
}

// trace.json becomes trace.7.json.
std::string numbered(const std::string& path, std::string_view number) {
  const size_t dot = path.rfind('.');
  const size_t end = dot != std::string::npos && dot > path.rfind('/') + 1 ? dot : path.size();
  return concat(path.substr(0, end), ".", number, path.substr(end));
}

// A process holds a lock on its trace for as long as it lives.
bool is_from_earlier_run(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool is_free = lseek(file, 0, SEEK_END) > 0 && flock(file, LOCK_SH | LOCK_NB) == 0;
  if (file >= 0) close(file);
  return is_free;
}

std::string blank_ending(size_t lines) {
  std::string blank(lines * TraceFile::line_bytes, ' ');
  for (size_t line = 1; line <= lines; ++line) blank[line * TraceFile::line_bytes - 1] = '\n';
  return blank += file_end;
}

bool write_at(int file, std::string_view text, size_t offset) {
  return pwrite(file, text.data(), text.size(), static_cast<off_t>(offset)) == std::ssize(text);
}

}  // namespace

TraceFile* TraceFile::open_once() {
  if (has_tried_to_open) return own_file_;
  const std::scoped_lock lock(opening_mutex);
  if (has_tried_to_open) return own_file_;
  const CancellationGuard no_cancellation;
  static constinit const std::string* wanted = nullptr;
  if (wanted == nullptr) {
    wanted = new std::string(loader::absolute_path(trim(loader::environment("LATEBIND_TRACE"))));
    pthread_atfork(nullptr, nullptr, [] {
      if (own_file_ != nullptr) parents_file = own_file_.exchange(nullptr);
      has_tried_to_open = false;
    });
  }
  // A callback of the log may call a traced function.
  static constinit bool is_opening = false;
  if (std::exchange(is_opening, true)) return nullptr;
  try {
    std::unique_ptr<TraceFile> file(new TraceFile(*wanted, allowed_bytes()));
    if (file->line_count_ > 0) own_file_ = file.release();
  } catch (const std::bad_alloc&) {
    log(Level::warn, "LATEBIND_TRACE: there is no memory for the trace");
  }
  is_opening = false;
  has_tried_to_open = true;
  return own_file_;
}

// No descriptor stays open, since the program may close it and reuse its number.
TraceFile::TraceFile(const std::string& wanted, size_t bytes)
    : process_member_(concat(",\"pid\":", getpid())),
      most_lines_(std::max<size_t>(bytes / line_bytes, 2) - 2),
      is_held_(new std::atomic<bool>[most_lines_] {}) {
  if (most_lines_ == 0) {
    warn_of_trace("ulimit -f leaves no room for ", wanted);
    return;
  }
  const int file = create(wanted);
  if (file < 0) return;
  std::string heading = concat(heading_start, "}", process_member_, "}");
  heading.resize(line_bytes - 1, ' ');
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  lines_ = static_cast<char*>(mapping);
  if (mapping == MAP_FAILED || !write_at(file, heading + "\n", 0) || !extend(file, 10)) {
    warn_of_trace("cannot write ", path_, ": ", loader::error_text(errno));
    if (mapping != MAP_FAILED) munmap(mapping, bytes);
    unlink(path_.c_str());
  }
  close(file);
}

// No file is ever replaced: it may be another rank's, or still be mapped.
int TraceFile::create(const std::string& wanted) {
  struct stat status {};
  if (stat(wanted.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    warn_of_trace(wanted, " is not a regular file, so nothing is traced");
    return -1;
  }
  path_ = wanted;
  int file = -1;
  // Processes on two machines can have one id.
  for (int tries = 0; (file = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0;
       ++tries) {
    if (errno != EEXIST) {
      warn_of_trace("cannot create ", path_, ": ", loader::error_text(errno));
      return -1;
    }
    path_ = numbered(wanted, tries == 0 ? concat(getpid()) : concat(getpid(), "-", tries));
  }
  if (path_ != wanted && is_from_earlier_run(wanted))
    warn_of_trace(wanted, " exists, so this process writes ", path_);
  flock(file, LOCK_EX | LOCK_NB);
  // Btrfs would otherwise need a new block for each change, and raise SIGBUS when it has none.
  int flags = 0;
  if (ioctl(file, FS_IOC_GETFLAGS, &flags) == 0)
    ioctl(file, FS_IOC_SETFLAGS, &(flags |= FS_NOCOW_FL));
  fstat(file, &status);
  inode_ = status.st_ino;
  return file;
}

// By write, which reports a full disk, where a store to the mapping would raise SIGBUS.
bool TraceFile::extend(int descriptor, size_t lines) {
  lines = std::min(lines, most_lines_ - line_count_);
  if (blank_.size() != lines * line_bytes + file_end.size()) blank_ = blank_ending(lines);
  const size_t old_end = (1 + line_count_) * line_bytes;
  errno = ENOSPC;  // A short write sets none.
  if (write_at(descriptor, blank_, old_end)) {
    // One call for what would be a fault in each page. Kernels before 5.14 refuse it.
    constexpr int populate_for_writing = 23;
    const size_t start = old_end / getpagesize() * getpagesize();
    madvise(lines_ + start, old_end + lines * line_bytes - start, populate_for_writing);
    line_count_ += lines;
    return true;
  }
  const int error = errno;
  if (ftruncate(descriptor, static_cast<off_t>(old_end)) == 0)
    write_at(descriptor, file_end, old_end);
  errno = error;
  return false;
}

void TraceFile::grow_past(size_t line) {
  constexpr size_t most_at_once = 3200;
  const CancellationGuard no_cancellation;
  const std::scoped_lock lock(growth_mutex_);
  if (line < line_count_ || !can_grow_) return;
  const int file = open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  bool has_grown = fstat(file, &status) == 0 && status.st_ino == inode_;
  while (has_grown && line >= line_count_ && line_count_ < most_lines_)
    has_grown = extend(file, std::min(line_count_.load(), most_at_once));
  if (file >= 0) close(file);
  can_grow_ = has_grown && line_count_ < most_lines_;
  if (!can_grow_) std::string().swap(blank_);
  if (!has_grown) warn_of_trace(path_, " cannot grow, so new calls now replace the oldest");
}

char* TraceFile::claim_line() {
  for (int tries = 0; tries < 2000; ++tries) {
    size_t line = claims_.fetch_add(1, std::memory_order_relaxed);
    if (line >= line_count_ && can_grow_) grow_past(line);
    if (const size_t count = line_count_; line >= count) {
      line %= count;
      if (!has_wrapped_ && !has_wrapped_.exchange(true)) lines_[heading_start.size() - 1] = '1';
    }
    if (is_held_[line].exchange(true, std::memory_order_acquire)) continue;
    tell_tsan_of_acquire(&is_held_[line]);
    char* const start = lines_ + (1 + line) * line_bytes;
    // The ring is larger than the caches, and the next claim waits for this line's stores.
    for (size_t ahead = 4 * line_bytes; ahead < 5 * line_bytes; ahead += 64)
      __builtin_prefetch(start + ahead, 1);
    return start;
  }
  if (!has_run_out_.exchange(true))
    warn_of_trace(path_, " is full of calls that never returned, so it misses others");
  return nullptr;
}

void TraceFile::keep_line(const char* line, uint64_t key) {
  tell_tsan_of_release(&kept_);
  const char* const earlier = kept_[key % kept_.size()].exchange(line);
  tell_tsan_of_acquire(&kept_);
  if (earlier != nullptr) release_line(earlier);
}

void TraceFile::release_line(const char* line) {
  std::atomic<bool>& is_held = is_held_[(line - lines_) / line_bytes - 1];
  tell_tsan_of_release(&is_held);
  is_held.store(false, std::memory_order_release);
}

}  // namespace latebind::detail::intercept
