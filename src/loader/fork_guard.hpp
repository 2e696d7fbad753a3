#pragma once

namespace latebind::detail::loader {

// Holds back another thread's fork() while this one loads. A child forked in the middle of dlopen
// inherits a half-built link map and the dynamic linker's locks. Every wait is bounded, because
// the forking thread may hold something that the load needs.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

}  // namespace latebind::detail::loader
