// The fuzzers' properties on seeded mutations of real inputs, and the limits inside files.
#include <elf.h>
#include <unistd.h>
#include <cstring>
#include <random>
#include <vector>

#include "fuzz/properties.hpp"
#include "loader/elf_image.hpp"
#include "loader/ld_cache.hpp"
#include "support/checks.hpp"
#include "test_config.hpp"

using namespace latebind::detail::loader;

namespace {

void check_mutations(bool (*property)(std::string_view), const std::string& original, int count) {
  REQUIRE(property(original));
  for (int seed = 0; seed < count; ++seed) {
    std::mt19937_64 random(seed);
    // Not a string, whose spare capacity would hide a read past the end from ASan.
    std::vector<char> bytes(original.begin(), original.end());
    for (uint64_t edits = 1 + random() % 8; edits > 0; --edits) {
      // Headers are small, so every other edit keeps to the start.
      const size_t at =
          random() % (edits % 2 == 0 ? bytes.size() : std::min<size_t>(bytes.size(), 1024));
      const size_t size = std::min<size_t>(1 + random() % 8, bytes.size() - at);
      const std::array<char, 4> fillers{0, '\xff', static_cast<char>(random()),
                                        bytes[random() % bytes.size()]};
      std::memset(&bytes[at], fillers[random() % fillers.size()], size);
    }
    if (seed % 4 == 0) bytes = std::vector(bytes.data(), bytes.data() + random() % bytes.size());
    CAPTURE(seed);
    REQUIRE(property({bytes.data(), bytes.size()}));
  }
}

}  // namespace

TEST_CASE("the ELF reader survives mutated libraries") {
  for (const std::string style : {"gnu", "sysv"}) {
    const std::string flags =
        "-s -Wl,-z,noseparate-code,-z,norelro,-rpath,/x,--hash-style=" + style;
    check_mutations(properties::of_elf,
                    read_file(fake_nccl("libnccl.so.2", 21801, {.flags = flags})), 20'000);
  }
}

TEST_CASE("the ld.so.cache reader survives mutated caches") {
  const std::string real = read_file("/etc/ld.so.cache");
  if (real.empty()) skip("this machine has no ld.so.cache");
  CHECK_FALSE(LdCache::parse(real)->paths_of("libc.so.6").empty());
  check_mutations(properties::of_ld_cache, real, 2'000);
}

TEST_CASE("every name in ld.so.cache is found, wherever ldconfig sorts it") {
  if (geteuid() != 0) skip("ldconfig -r needs root");
  if (TEST_IS_EMULATED) skip("ldconfig leaves out another processor's libraries");
  const std::vector<std::string> stems{"libx",  "libx2",  "libx10", "libx9a", "libx-a", "libx_a",
                                       "libxa", "libxa1", "libxé",  "libX",   "lib3x",  "liby"};
  for (const std::string& stem : stems) {
    for (const char* major : {".so.2", ".so.10"}) fake_nccl("vendor/" + stem + major, 21801);
  }
  write_file("etc/ld.so.conf", "/vendor\n");
  shell("/sbin/ldconfig -r" + test::quoted(scratch));
  const std::string bytes = read_file(scratch + "/etc/ld.so.cache");
  auto cache = LdCache::parse(bytes);
  REQUIRE(bool(cache));
  for (const std::string& stem : stems) {
    CAPTURE(stem);
    const std::string start = "/vendor/" + stem;
    CHECK(cache->paths_of(stem + ".so.2") == std::vector{start + ".so.2"});
    CHECK(cache->paths_of(stem + ".so.") == std::vector{start + ".so.10", start + ".so.2"});
    CHECK(cache->paths_of(stem + ".so.1").empty());
  }
}

TEST_CASE("a string is read whole at any length up to its limit, and no further") {
  for (const size_t size : {0, 1, 127, 128, 129, 256, 1000}) {
    CAPTURE(size);
    const std::string text(size, 'x');
    const std::string bytes = "ab" + text + '\0' + "cd";
    CHECK(Bytes(bytes).string(2, size) == text);
    CHECK_FALSE(Bytes(bytes).string(1, size).has_value());
    CHECK_FALSE(Bytes(text).string(0, 2000).has_value());
  }
}

TEST_CASE("selections survive mutation") {
  check_mutations(properties::of_selection, "MKL, /a/b c ,libx.so.2,,auto, ./x,none", 20'000);
}

TEST_CASE("versions, names and paths survive mutation") {
  for (const char* text :
       {"NCCL version 2.28.9+cuda13.0", "libx-0a1b2c3d.so.2", "$ORIGIN/${LIB}:/é日本😀"}) {
    check_mutations(properties::of_text, text, 5'000);
  }
}

TEST_CASE("a trace survives mutation") {
  std::string trace;
  for (const char* place : {R"("rank":0,"seq":1)", R"("rank":1,"seq":1)", R"("rank":1,"seq":2)"}) {
    trace += R"(,{"ph":"X","dur":1.5,"ts":2,"tid":1,"name":"MPI_Bcast","cat":"mpi","args":{)";
    trace += std::string(place) + R"(,"comm":"world","ranks":2,"root":0,"made":"c"}})"
                                  "\n";
  }
  check_mutations(properties::of_trace, trace, 2'000);
}

TEST_CASE("a cache or a dynamic section past its limit is refused") {
  std::string cache = "glibc-ld.so.cache1.1" + std::string(28, '\x7f');
  CHECK(LdCache::parse(cache).rejection().result == Result::over_limit);

  std::string bytes =
      read_file(fake_nccl("libnccl.so.2", 21801, {.flags = "-Wl,--spare-dynamic-tags=5000"}));
  REQUIRE(bool(ElfImage::parse({bytes})));
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(bytes.data());
  const auto* segment = reinterpret_cast<const Elf64_Phdr*>(bytes.data() + header->e_phoff);
  while (segment->p_type != PT_DYNAMIC) ++segment;
  std::memset(&bytes[segment->p_offset], 1, segment->p_filesz);
  CHECK(ElfImage::parse({bytes}).rejection().result == Result::over_limit);
}
