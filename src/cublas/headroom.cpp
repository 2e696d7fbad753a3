#include "cublas/headroom.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <new>

#include "loader/elf_header.hpp"

namespace latebind::detail::cublas {
namespace {

// Releases 12.0 and 13.0 take a few megabytes.
constexpr size_t heap_bytes = size_t{32} << 20;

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

void require_room_to_load(const loader::Contents& contents) {
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
  size_t bytes = 0;
  size_t writable_bytes = 0;
  for (const std::string& path : contents.new_files()) {
    auto file = loader::File::open(path);
    if (!file || loader::SharedObject::if_loaded(path)) continue;
    auto segments = loader::read_segments(file->bytes());
    if (!segments) continue;
    for (const Elf64_Phdr& segment : *segments) {
      if (segment.p_type != PT_LOAD) continue;
      bytes += segment.p_memsz + segment.p_align;
      if ((segment.p_flags & PF_W) != 0) writable_bytes += segment.p_memsz;
    }
  }
  if (bytes > 0 && !can_map(bytes + heap_bytes, writable_bytes + heap_bytes))
    throw std::bad_alloc();
}

}  // namespace latebind::detail::cublas
