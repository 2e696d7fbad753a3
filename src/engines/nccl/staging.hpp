// A call's buffer as the processor can reach it. One on a device is copied, in stream order.
#pragma once

#include <memory>

#include "engines/nccl/device.hpp"
#include "engines/nccl/error.hpp"

namespace latebind::detail::nccl::builtin {

// `Byte` is const for an input.
template <class Byte>
class Staged {
 public:
  Staged(auto* address, size_t bytes) : address_(static_cast<Byte*>(address)), bytes_(bytes) {
    require(address != nullptr || bytes == 0, ncclInvalidArgument, "a buffer is null");
  }

  // Asks the driver where it is. Without this, it is used in place. On some GPUs the processor may
  // not touch managed memory while any kernel runs.
  cuda::Location locate() {
    const cuda::Location location = bytes_ > 0 ? cuda::locate(address_) : cuda::Location{};
    if (location.place == cuda::Place::device || location.place == cuda::Place::managed) detach();
    return location;
  }

  // Both do nothing to a buffer that is used in place.
  void read(const cuda::Stream& stream) {
    if (copy_) stream.copy(copy_.get(), address_, bytes_);
  }
  void write(const cuda::Stream& stream) {
    if (copy_) stream.copy(address_, copy_.get(), bytes_);
  }

  [[nodiscard]] Byte* data() const { return copy_ ? copy_.get() : address_; }

  // Makes data() a buffer that may be changed without harm to the program's.
  char* detach() {
    if (!copy_) copy_ = std::make_unique_for_overwrite<char[]>(bytes_);
    return copy_.get();
  }

 private:
  Byte* address_;
  size_t bytes_;
  std::unique_ptr<char[]> copy_;
};

}  // namespace latebind::detail::nccl::builtin
