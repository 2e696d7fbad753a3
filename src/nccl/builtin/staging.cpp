#include "nccl/builtin/staging.hpp"

#include "cuda/memory.hpp"
#include "nccl/builtin/error.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

void require_success(int code) {
  require(code != cuda::stream_is_capturing, ncclInvalidUsage,
          "the built-in NCCL runs on the processor, so a CUDA graph cannot capture it");
  require(code == 0, ncclUnhandledCudaError, "the CUDA driver failed with code ", code);
}

}  // namespace

Staged::Staged(void* address, size_t bytes) : address_(static_cast<char*>(address)), bytes_(bytes) {
  require(address != nullptr || bytes == 0, ncclInvalidArgument, "a buffer is null");
}

char* Staged::detach() {
  if (!copy_) copy_ = std::make_unique_for_overwrite<char[]>(bytes_);
  return copy_.get();
}

void Staged::prepare(cudaStream_t stream) {
  const cuda::Place place = bytes_ > 0 ? cuda::place_of(address_) : cuda::Place::plain;
  if (place != cuda::Place::plain) require_success(cuda::wait_for(stream, address_));
  if (place == cuda::Place::device) detach();
}

char* Staged::read(cudaStream_t stream) {
  prepare(stream);
  if (copy_) require_success(cuda::copy_on(stream, address_, copy_.get(), address_, bytes_));
  return data();
}

void Staged::write(cudaStream_t stream) {
  if (copy_) require_success(cuda::copy_on(stream, address_, address_, copy_.get(), bytes_));
}

}  // namespace latebind::detail::nccl::builtin
