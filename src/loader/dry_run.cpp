#include "loader/dry_run.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "loader/paths.hpp"
#include "loader/shared_object.hpp"
#include "loader/text.hpp"
#include "loader/threads.hpp"

namespace latebind::detail::loader {
namespace {

constexpr int status_survived = 77;

// The host's exit handlers, crash reporters and open files are not the copy's to touch.
void detach_from_host(int output) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fatal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    std::signal(fatal, _exit);
    sigdelset(&blocked, fatal);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  // exit() starts with the newest thread-local destructor.
  static thread_local struct Stop {
    ~Stop() { _exit(1); }
  } const stop;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (dup2(output, stream) < 0) close(stream);
  }
  syscall(SYS_close_range, 3, ~0U, 0);
}

// Nothing if the copy is stuck. It inherits every lock that another thread was holding.
std::optional<int> wait_for(pid_t copy, int blocked_milliseconds) {
  using namespace std::chrono_literals;
  int status = 0;
  for (int pauses = 0, blocked = 0; pauses < 10'000 && blocked < blocked_milliseconds; ++pauses) {
    const pid_t ended = waitpid(copy, &status, WNOHANG | __WALL);
    if (ended != 0) return ended == copy ? std::optional(status) : std::nullopt;
    blocked = is_waiting_for_lock(copy) ? blocked + 1 : 0;
    std::this_thread::sleep_for(1ms);
  }
  kill(copy, SIGKILL);
  while (waitpid(copy, &status, __WALL) < 0 && errno == EINTR) {
  }
  return std::nullopt;
}

std::optional<int> run_in_child(const std::function<void()>& work, int output,
                                int blocked_milliseconds) {
  // The locks that the work is sure to need: two are held, and the dynamic linker's was just free.
  const std::array streams{stdout, stderr};
  std::array<bool, 2> is_held{};
  for (int tries = 0; tries < 1000 && !(is_held[0] && is_held[1]); ++tries) {
    for (size_t i = 0; i < streams.size(); ++i)
      is_held[i] = is_held[i] || ftrylockfile(streams[i]) == 0;
    std::this_thread::yield();
  }
  SharedObject::global_symbol("malloc");
  const auto copy = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  for (size_t i = 0; i < streams.size(); ++i) {
    if (is_held[i]) funlockfile(streams[i]);
  }
  // Where the system forbids a copy, a sound library must still be usable.
  if (copy < 0) return W_EXITCODE(status_survived, 0);
  if (copy > 0) return wait_for(copy, blocked_milliseconds);
  try {
    detach_from_host(output);
    work();
  } catch (...) {  // It would end nothing in the host either.
  }
  _exit(status_survived);
}

// A colour code on a line of its own does not count.
std::string read_last_line(int file) {
  std::array<char, 512> text{};
  const off_t start = std::max<off_t>(lseek(file, 0, SEEK_END) - off_t{text.size() - 1}, 0);
  if (pread(file, text.data(), text.size() - 1, start) <= 0) return {};
  auto lines = split(text.data(), '\n');
  std::erase_if(lines, [](std::string_view line) { return !contains(trim(line), " "); });
  return std::string(lines.empty() ? "" : trim(lines.back()));
}

}  // namespace

Problem find_problem_in_dry_run(const std::function<void()>& work) {
  const int output = memfd_create("latebind", MFD_CLOEXEC);
  if (output < 0) throw_if_shortage(errno);
  const std::shared_ptr<void> scope_exit(nullptr, [output](void*) { close(output); });
  std::optional<int> status;
  for (int milliseconds = 10; milliseconds <= 200 && !status; milliseconds += milliseconds / 2) {
    status = run_in_child(work, output, milliseconds);
  }
  if (!status) {
    return Rejection{Result::no_resources,
                     "it has to be tried in a copy of this process first, and each copy got stuck",
                     "call latebind_load before the program starts other threads"};
  }
  if (WIFEXITED(*status) && WEXITSTATUS(*status) == status_survived) return std::nullopt;
  const std::string last_line = read_last_line(output);
  return Rejection{Result::load_failed,
                   concat("it ended a copy of this process that tried it",
                          last_line.empty() ? "" : ", saying: ", last_line),
                   "complete its installation, or give it a back end"};
}

}  // namespace latebind::detail::loader
