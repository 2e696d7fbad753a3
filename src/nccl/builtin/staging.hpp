// A call's buffer as the processor can reach it. One on a device is copied, in stream order.
#pragma once

#include <memory>

#include "latebind/compat/nccl/nccl.h"

namespace latebind::detail::nccl::builtin {

class Staged {
 public:
  // Fails if it is null, and is needed.
  Staged(void* address, size_t bytes);

  // Each waits for the work that is queued before it on the stream, if the driver knows the buffer.
  char* read(cudaStream_t stream);
  void prepare(cudaStream_t stream);
  void write(cudaStream_t stream);

  [[nodiscard]] char* data() const { return copy_ ? copy_.get() : address_; }
  // Makes data() a buffer that may be changed without harm to the program's.
  char* detach();

 private:
  char* address_;
  size_t bytes_;
  std::unique_ptr<char[]> copy_;
};

}  // namespace latebind::detail::nccl::builtin
