#include "blas/openblas.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <algorithm>
#include <latch>
#include <system_error>
#include <thread>

#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

constexpr size_t megabyte = size_t{1} << 20;
// The largest that a build has, with its thread's stack.
constexpr size_t megabytes_per_thread = 128 + 8;

rlim_t limit_of(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// The caller's thread is one of them.
size_t thread_count(const loader::Contents& contents) {
  cpu_set_t allowed;
  if (!contents.defines("blas_thread_shutdown_")) return 1;
  const int processors =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  for (const auto variable : words("OPENBLAS_NUM_THREADS GOTO_NUM_THREADS OMP_NUM_THREADS")) {
    const int count = parse_number(loader::setting(variable)).value_or(0);
    if (count > 0) return std::min(count, processors);
  }
  return processors;
}

bool can_map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

bool can_start(size_t count) {
  std::latch counted(1);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  try {
    while (threads.size() < count) threads.emplace_back([&] { counted.wait(); });
  } catch (const std::system_error&) {  // The count says so.
  }
  counted.count_down();
  return threads.size() == count;
}

}  // namespace

loader::Objection check_room_for_openblas(const loader::Contents& contents) {
  const bool is_memory_limited =
      std::min(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)) != RLIM_INFINITY;
  const bool are_threads_few = limit_of(RLIMIT_NPROC) < 4096;
  if (!is_memory_limited && !are_threads_few) return std::nullopt;
  const auto is_new_openblas = [](const std::string& file) {
    return contains(loader::real_path(file), "openblas") && !loader::SharedObject::if_loaded(file);
  };
  if (!contents.defines("blas_memory_alloc") ||
      std::ranges::none_of(contents.new_files(), is_new_openblas)) {
    return std::nullopt;
  }
  const size_t threads = thread_count(contents);

  const auto shortage = [](std::string reason, std::string_view option) {
    return loader::Rejection{loader::Result::no_resources, std::move(reason),
                             concat("raise ulimit ", option, ", or lower OPENBLAS_NUM_THREADS")};
  };
  constexpr size_t megabytes_of_code = 48;
  const size_t megabytes = threads * megabytes_per_thread + megabytes_of_code;
  if (is_memory_limited && !can_map(megabytes * megabyte)) {
    return shortage(concat("it needs ", megabytes, " MB of address space, which the process lacks"),
                    "-v");
  }
  if (are_threads_few && !can_start(threads - 1)) {
    return shortage(concat("it needs ", threads, " threads, which the process cannot start"), "-u");
  }
  return std::nullopt;
}

}  // namespace latebind::detail::blas
