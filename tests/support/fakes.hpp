// Libraries for the faults that real providers will not produce. Each is made at path(relative),
// and has that file's name as its soname.
#pragma once

#include <string>

namespace test {

// How a copy of tests/fakes/provider differs from the plain one.
struct Fake {
  std::string banner{};  // As in "2.28.9+cuda13.0".
  int result = 0;        // Of the driver's calls.
  bool has_configs = false;
  std::string flags{};  // With these it is linked anew, for a fault in the file's structure.
};

// An NCCL on host memory that announces `version_code` and has only that release's functions.
std::string fake_nccl(const std::string& relative, int version_code, const Fake& fake = {});
// The same, with the quirk that `macro` selects in fakes/quirks.c.
std::string quirky_nccl(const std::string& relative, const std::string& macro, Fake fake = {});

std::string fake_driver(const std::string& relative, int version_code = 13000,
                        const Fake& fake = {});
void use_fake_driver(int version_code = 13000);

// Compiles tests/fakes/<source>.
std::string build_library(const std::string& relative, const std::string& source,
                          const std::string& flags = "");

// Reference BLAS with `prefix` before each symbol.
std::string renamed_reference(const std::string& relative, const std::string& prefix);

}  // namespace test
