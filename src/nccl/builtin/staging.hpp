// A call's buffer as the processor can reach it. One on a device is copied, in stream order.
#pragma once

#include <memory>

#include "cuda/memory.hpp"

namespace latebind::detail::nccl::builtin {

class Staged {
 public:
  // Fails if it is null, and is needed.
  Staged(const void* address, size_t bytes);

  // Asks the driver where it is. Without this, it is used in place.
  cuda::Location locate();
  // Both do nothing to a buffer that is used in place.
  void read(const cuda::Stream& stream);
  void write(const cuda::Stream& stream);

  [[nodiscard]] char* data() const { return copy_ ? copy_.get() : address_; }
  // Makes data() a buffer that may be changed without harm to the program's.
  char* detach();

 private:
  char* address_;
  size_t bytes_;
  std::unique_ptr<char[]> copy_;
};

}  // namespace latebind::detail::nccl::builtin
