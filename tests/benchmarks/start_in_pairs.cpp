// Starts two builds of first_result.cpp in turn, and prints the nanoseconds of each pair. Python
// would add its own cost to both and flatter the ratio.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

long time_to_result(char* program) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::exit(1);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::array<char*, 2> arguments{program, nullptr};
  pid_t child = 0;

  const auto start = std::chrono::steady_clock::now();
  if (posix_spawn(&child, program, &actions, nullptr, arguments.data(), environ) != 0) std::exit(1);
  close(ends[1]);
  auto end = start;
  if (read(ends[0], &end, sizeof(end)) != sizeof(end)) std::exit(1);
  waitpid(child, nullptr, 0);
  close(ends[0]);
  posix_spawn_file_actions_destroy(&actions);
  return std::chrono::nanoseconds(end - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (int pair = 0; pair < 1000; ++pair) {
    std::array<long, 2> times{};
    for (const int which : {pair % 2, 1 - pair % 2}) times[which] = time_to_result(argv[1 + which]);
    std::printf("%ld %ld\n", times[0], times[1]);
  }
}
