// For the cases that act while NCCL's first call is under way.
#pragma once

#include <nccl.h>
#include <unistd.h>
#include <filesystem>
#include <string>

namespace test {

// NCCL's version code, or -1 if the call fails.
inline int version() {
  int code = 0;
  return ncclGetVersion(&code) == ncclSuccess ? code : -1;
}

inline void wait_for_file(const std::string& file) {
  while (!std::filesystem::exists(file)) usleep(1000);
}

}  // namespace test
