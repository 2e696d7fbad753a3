#include "nccl/builtin/staging.hpp"

#include "nccl/builtin/error.hpp"

namespace latebind::detail::nccl::builtin {

Staged::Staged(const void* address, size_t bytes)
    : address_(static_cast<char*>(const_cast<void*>(address))), bytes_(bytes) {
  require(address != nullptr || bytes == 0, ncclInvalidArgument, "a buffer is null");
}

char* Staged::detach() {
  if (!copy_) copy_ = std::make_unique_for_overwrite<char[]>(bytes_);
  return copy_.get();
}

// On some GPUs the processor may not touch managed memory while any kernel runs.
cuda::Location Staged::locate() {
  const cuda::Location location = bytes_ > 0 ? cuda::locate(address_) : cuda::Location{};
  if (location.place == cuda::Place::device || location.place == cuda::Place::managed) detach();
  return location;
}

void Staged::read(const cuda::Stream& stream) {
  if (copy_) stream.copy(copy_.get(), address_, bytes_);
}

void Staged::write(const cuda::Stream& stream) {
  if (copy_) stream.copy(address_, copy_.get(), bytes_);
}

}  // namespace latebind::detail::nccl::builtin
