#include "support/fakes.hpp"

#include <doctest/doctest.h>
#include <filesystem>

#include "support/sandbox.hpp"
#include "test_config.hpp"

namespace test {
namespace {

std::string soname_of(const std::string& file) { return std::filesystem::path(file).filename(); }

std::string link(const std::string& relative, const std::string& arguments) {
  std::string file = path(relative);
  shell(TEST_C_COMPILER " -shared -fPIC -I" + test::quoted(TEST_SOURCE_ROOT "/include") + "-I" +
        test::quoted(TEST_BUILD_ROOT "/include") + "-o" + test::quoted(file) +
        test::quoted("-Wl,-soname," + soname_of(file)) + arguments);
  return file;
}

void overwrite(std::string& bytes, const std::string& placeholder, const std::string& text) {
  const size_t at = bytes.find(placeholder);
  REQUIRE(at != std::string::npos);
  bytes.replace(at, text.size() + 1, text.c_str(), text.size() + 1);
}

// Misspells the functions whose names start so.
void hide(std::string& bytes, const std::string& start) {
  for (size_t at = 0; (at = bytes.find('\0' + start, at)) != std::string::npos;) bytes[++at] = '_';
}

std::string provider(const std::string& relative, int version_code, const Fake& fake,
                     const std::vector<std::string>& hidden) {
  const std::string built = TEST_BUILD_ROOT "/tests/fake_provider";
  std::string bytes = read_file(
      fake.flags.empty() ? built + ".so" : link(relative, test::quoted(built + ".o") + fake.flags));
  if (fake.flags.empty()) overwrite(bytes, "@soname@", soname_of(relative));
  const std::string banner = fake.banner.empty() ? "" : "NCCL version " + fake.banner;
  overwrite(bytes, "@settings@",
            std::to_string(version_code) + " " + std::to_string(fake.result) + " " + banner);
  for (const std::string& start : hidden) hide(bytes, start);
  std::filesystem::remove(path(relative));  // An earlier copy may be mapped.
  return write_file(relative, bytes);
}

}  // namespace

std::string build_library(const std::string& relative, const std::string& source,
                          const std::string& flags) {
  return link(relative, test::quoted(TEST_SOURCE_ROOT "/tests/fakes/" + source) + flags);
}

std::string fake_nccl(const std::string& relative, int version_code, const Fake& fake) {
  std::vector<std::string> hidden{"cu"};
  if (version_code < 21304) hidden.emplace_back("ncclGetLastError");
  if (!fake.has_configs)
    hidden.insert(hidden.end(), {"ncclCommInitRankConfig", "ncclAllReduceConfig"});
  return provider(relative, version_code, fake, hidden);
}

std::string quirky_nccl(const std::string& relative, const std::string& macro, Fake fake) {
  fake.flags = test::quoted(TEST_SOURCE_ROOT "/tests/fakes/quirks.c") + test::quoted("-D" + macro) +
               fake.flags;
  return fake_nccl(relative, 21801, fake);
}

std::string fake_driver(const std::string& relative, int version_code, const Fake& fake) {
  return provider(relative, version_code, fake, {"nccl"});
}

void use_fake_driver(int version_code) {
  set("LATEBIND_CUDA", fake_driver("driver/libcuda.so.1", version_code));
}

std::string renamed_reference(const std::string& relative, const std::string& prefix) {
  const std::string archive = system_library("blas/libblas.a");
  const std::string renames = path("renames");
  shell("nm --defined-only --extern-only " + archive +
        " | awk 'NF == 3 && !seen[$3]++ { print $3, \"" + prefix + "\" $3 }' >" + renames);
  shell("objcopy --redefine-syms=" + renames + " " + archive + " " + path("renamed.a"));
  // These are not position-independent, and valid calls never reach them.
  shell("ar d " + path("renamed.a") + " xerbla.o cblas_xerbla.o");
  return build_library(relative, "quirks.c",
                       "-Wl,-Bsymbolic,--defsym=" + prefix + "cblas_xerbla=0,--defsym=" + prefix +
                           "xerbla_=0,--whole-archive " + path("renamed.a") +
                           " -Wl,--no-whole-archive -lgfortran -lm");
}

}  // namespace test
