// Files that break other loaders. Each is explained, and the search goes on.
#include <cblas.h>
#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cstring>
#include <filesystem>

#include "support/checks.hpp"
#include "test_config.hpp"

using latebind::blas;
using latebind::nccl;
namespace fs = std::filesystem;

namespace {

const std::string bad = "bad/libnccl.so.2";

std::string with_header(const auto& change) {
  std::string bytes = read_file(fake_nccl(bad, 21801));
  Elf64_Ehdr header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  change(header);
  std::memcpy(bytes.data(), &header, sizeof(header));
  return write_file(bad, bytes);
}

std::string build_dependency(const std::string& flags = "-DPROVIDES=helper -DVALUE=1") {
  return build_library("bad/deps/libhelper.so.1", "quirks.c", flags);
}

std::string build_dependant(const std::string& dependency) {
  return quirky_nccl(bad, "NEEDS=helper", {.flags = dependency + " '-Wl,-rpath,$ORIGIN/deps'"});
}

}  // namespace

TEST_CASE("a real library cut at 500 lengths is called truncated, and the next one serves") {
  const std::string real = system_library("blas/libblas.so.3");
  const std::string bytes = read_file(real);
  set("LATEBIND_BLAS", path("libblas.so.3") + "," + real);
  set("LATEBIND_LOG", "off");
  for (size_t step = 0; step < 500; ++step) {
    // Every length within the headers at first, then evenly up to one byte short.
    const size_t size = step < 150 ? step + 1 : (bytes.size() - 1) * (step - 149) / 350;
    const std::string cut = write_file("libblas.so.3", bytes.substr(0, size));
    afresh([&] {
      const double x = 3;
      CHECK(cblas_ddot(1, &x, 1, &x, 1) == 9);
      const auto attempt = attempt_at(blas(), cut);
      CHECK(std::string(attempt.result) == "truncated");
      CHECK_CONTAINS(attempt.reason, "has " + std::to_string(size) + " bytes");
      if (size >= sizeof(Elf64_Ehdr)) CHECK_CONTAINS(attempt.reason, std::to_string(bytes.size()));
    });
  }
}

TEST_CASE("a cut file with no section table is caught by its segments") {
  const std::string file =
      with_header([](Elf64_Ehdr& header) { header.e_shoff = header.e_shnum = 0; });
  fs::resize_file(file, 5000);
  check_passed_over(file, "truncated", "5000 bytes");
}

TEST_CASE("a file that is not a shared object is called what it is") {
  const auto check = [](std::string_view bytes, const char* explanation) {
    check_passed_over(write_file(bad, bytes), "not_elf", explanation);
  };
  check("", "empty");
  check("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer");
  check("/* GNU ld script */\nGROUP ( libnccl.so.2.18.1 )\n", "linker script");
  check("INPUT(-lnccl_real)", "linker script");
  check("<html>404</html>\n", "text file");
  check("!<arch>\n", "static archive");
  check(std::string(4096, '\0'), "not an ELF file");
  check_passed_over(with_header([](Elf64_Ehdr& header) { header.e_type = ET_REL; }), "not_elf",
                    "object file");

  // A download that reserved its space and then stopped.
  std::string bytes = read_file(fake_nccl(bad, 21801));
  std::fill(bytes.end() - 3000, bytes.end(), '\0');
  check_passed_over(write_file(bad, bytes), "truncated", "its end is blank");

  bytes = read_file(fake_nccl(bad, 21801));
  std::fill(bytes.begin() + 4096, bytes.end() - 1024, '\0');
  check(bytes, "damaged");
}

TEST_CASE("a file for another processor or word size names both") {
  const std::string own = contains(TEST_SYSTEM_LIBRARIES, "x86_64") ? "x86-64" : "aarch64";
  check_passed_over(with_header([](Elf64_Ehdr& header) { header.e_machine = EM_PPC64; }),
                    "wrong_architecture",
                    "built for 64-bit ppc64, and this process is 64-bit " + own);
  check_passed_over(with_header([](Elf64_Ehdr& header) {
                      header.e_ident[EI_CLASS] = ELFCLASS32;
                      header.e_machine = EM_386;
                    }),
                    "wrong_architecture", "32-bit i386");
  check_passed_over(with_header([](Elf64_Ehdr& header) {
                      header.e_ident[EI_DATA] = ELFDATA2MSB;
                      header.e_machine = EM_S390 << 8;
                    }),
                    "wrong_architecture", "big-endian s390");
}

TEST_CASE("links, folders, FIFOs and devices neither block nor end the search") {
  const std::string file = path(bad);
  const auto check = [&](const char* explanation) {
    check_passed_over(file, "unreadable", explanation);
    fs::remove(file);
  };
  fs::create_symlink("libnccl.so.2.0.0", file);
  check("dangling link to libnccl.so.2.0.0");
  fs::create_symlink("libnccl.so.2", file);
  check("loop of symbolic links");
  fs::create_directory(file);
  check("folder");
  REQUIRE(mkfifo(file.c_str(), 0600) == 0);
  check("FIFO");
  fs::create_symlink("/dev/zero", file);
  check("device");
}

TEST_CASE("a FIFO or a link loop in place of a folder does not block either") {
  REQUIRE(mkfifo(path("fifo").c_str(), 0600) == 0);
  fs::create_symlink("loop", path("loop"));
  const std::string file = fake_nccl("lib/libnccl.so.2", 21801);
  set("NCCL_HOME", path("fifo") + ":" + path("loop") + ":" + path("lib"));
  CHECK(nccl().path() == file);
}

TEST_CASE("a file or folder without permission is reported") {
  const std::string file = fake_nccl(bad, 21801);
  const std::string unlisted = fake_nccl("unlisted/libnccl.so.2", 21801);
  chmod(scratch.c_str(), 0755);
  chmod(file.c_str(), 0);
  chmod(path("unlisted").c_str(), 0111);
  set("LD_LIBRARY_PATH", path("bad") + ":" + path("unlisted"));
  afresh([&] {
    constexpr uid_t nobody = 65534;
    const bool was_root = geteuid() == 0 && seteuid(nobody) == 0;
    CHECK_CONTAINS(attempt_at(nccl(), file).reason, "Permission denied");
    CHECK(nccl().path() == unlisted);
    if (was_root) CHECK(seteuid(0) == 0);
  });
  chmod(path("unlisted").c_str(), 0755);
}

TEST_CASE("a dependency that is absent, cut or a FIFO is named") {
  const std::string dependency = build_dependency();
  const std::string file = build_dependant(dependency);
  afresh([&] {
    set("LATEBIND_NCCL", file);
    CHECK(nccl().path() == file);
  });
  fs::resize_file(dependency, 5000);
  check_passed_over(file, "missing_dependency", "libhelper.so.1 (truncated: the file has 5000");
  fs::remove(dependency);
  check_passed_over(file, "missing_dependency", "it needs libhelper.so.1, which was not found");
  REQUIRE(mkfifo(dependency.c_str(), 0600) == 0);
  check_passed_over(file, "missing_dependency", "FIFO");
}

TEST_CASE("a cut dependency of a dependency is caught too") {
  const std::string deep =
      build_library("bad/deps/libdeep.so", "quirks.c", "-DPROVIDES=deep -DVALUE=1");
  const std::string file = build_dependant(
      build_dependency("-DPROVIDES=helper -DVALUE=1 -DNEEDS=deep '-Wl,-rpath,${ORIGIN}' " + deep));
  fs::resize_file(deep, 5000);
  check_passed_over(file, "missing_dependency", "libdeep.so (truncated");
}

TEST_CASE("a dependency that lacks a symbol or a symbol version is named") {
  const auto with_version = [](const std::string& version) {
    return build_dependency("-DPROVIDES=helper -DVALUE=1 -Wl,--version-script=" +
                            write_file("versions", version + " { global: *; };"));
  };
  const std::string file = build_dependant(with_version("GLIBCXX_3.4.99"));
  with_version("GLIBCXX_3.4");
  check_passed_over(file, "missing_dependency",
                    "libhelper.so.1: version `GLIBCXX_3.4.99' not found");

  build_dependant(build_dependency());
  build_dependency("-DPROVIDES=other -DVALUE=1");
  check_passed_over(file, "missing_dependency", "undefined symbol: helper");
}

TEST_CASE("a library that needs too much static TLS gets the tunable as its fix") {
  check_passed_over(quirky_nccl(bad, "STATIC_TLS=200000"), "load_failed",
                    "GLIBC_TUNABLES=glibc.rtld.optional_static_tls");
}

TEST_CASE("another library under that name is rejected without being run, in either hash style") {
  for (const std::string style : {"gnu", "sysv"}) {
    const std::string flags = " -Wl,--hash-style=" + style;
    check_passed_over(build_library(bad, "quirks.c", "'-DON_LOAD=abort()'" + flags),
                      "missing_symbol", "it lacks ncclGetVersion, ncclGetUniqueId");
    afresh([&] {
      set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 21801, {.flags = flags}));
      CHECK(nccl().version() == "2.18.1");
    });
  }
}

TEST_CASE("latebind itself, its linker script and libraries that forward to it are self") {
  check_passed_over(
      write_file(bad, read_file(TEST_BUILD_ROOT "/src/install/drop_in/nccl-libnccl.so.latebind")),
      "self", "drop-in");
  check_passed_over(write_file(bad, read_file(TEST_BUILD_ROOT "/src/liblatebind.so")), "self",
                    "latebind itself");
  check_passed_over(build_library(bad, "forwarding_nccl.c",
                                  "-Wl,--no-as-needed -L" TEST_BUILD_ROOT "/src -llatebind"),
                    "self", "forwards");

  // Here the probe's own call comes back to latebind.
  const std::string file = build_library(bad, "forwarding_nccl.c", "-DBY_DLSYM");
  check_passed_over(file, "self", "forwards");
  set("LATEBIND_NCCL", file);
  CHECK(result_at(nccl(), file) == "self");
  CHECK_FALSE(is_resident(file));
}

TEST_CASE("past a limit there is a clear refusal") {
  check_passed_over(with_header([](Elf64_Ehdr& header) { header.e_phnum = 257; }), "over_limit",
                    "more than 256 program headers");
  const auto report_with = [](const char* variable, int count, const std::string& separator) {
    std::string list;
    for (int i = 0; i < count; ++i) list += "/nowhere/" + std::to_string(i) + separator;
    return afresh([&] {
      set(variable, list);
      std::fputs(nccl().report().text, stderr);
    });
  };
  CHECK_CONTAINS(report_with("LATEBIND_NCCL", 64, ","), "/nowhere/63");
  CHECK_CONTAINS(report_with("LATEBIND_NCCL", 65, ","),
                 "over_limit: the list has more than 64 items");
  CHECK_CONTAINS(report_with("LATEBIND_NCCL", 10'000, ""), "more than 65536 bytes");
  CHECK_CONTAINS(report_with("LD_LIBRARY_PATH", 10'001, ":"),
                 "the search ends after 10000 folders");
}
