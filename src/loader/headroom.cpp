#include "loader/headroom.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include "loader/elf_header.hpp"
#include "loader/file.hpp"
#include "loader/shared_object.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// All of a mapping counts towards RLIMIT_AS, and its writable part towards RLIMIT_DATA.
bool can_map(size_t bytes, size_t writable_bytes) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return false;
  const bool fits = mprotect(start, writable_bytes, PROT_READ | PROT_WRITE) == 0;
  munmap(start, bytes);
  return fits;
}

}  // namespace

Problem find_memory_shortage(const std::vector<std::string>& files,
                             const std::function<size_t()>& heap_bytes) {
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return std::nullopt;
  size_t bytes = 0;
  size_t writable_bytes = 0;
  for (const std::string& path : files) {
    auto file = File::open(path);
    if (!file || SharedObject::if_loaded(path)) continue;
    auto segments = read_segments(file->bytes());
    if (!segments) continue;
    for (const Elf64_Phdr& segment : *segments) {
      if (segment.p_type != PT_LOAD) continue;
      bytes += segment.p_memsz + segment.p_align;
      if ((segment.p_flags & PF_W) != 0) writable_bytes += segment.p_memsz;
    }
  }
  const size_t heap = bytes > 0 ? heap_bytes() : 0;
  if (heap == 0 || can_map(bytes + heap, writable_bytes + heap)) return std::nullopt;
  return Rejection{Result::no_resources,
                   concat("it needs ", (bytes + heap) >> 20,
                          " MB of address space, and the process's limits leave less"),
                   "raise ulimit -v and -d"};
}

}  // namespace latebind::detail::loader
