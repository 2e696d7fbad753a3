#include "nccl/builtin/staging.hpp"

#include <cstdlib>

#include "cuda/driver.hpp"
#include "cuda/memory.hpp"
#include "nccl/builtin/builtin.hpp"
#include "nccl/builtin/communicator.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

void require_success(int code) {
  require(code != cuda::stream_is_capturing, ncclInvalidUsage,
          "the built-in NCCL runs on the processor, so a CUDA graph cannot capture it");
  require(code == 0, ncclUnhandledCudaError, "the CUDA driver failed with code ", code);
}

// Device memory for a program that uses a GPU, and otherwise the processor's.
void allocate(void** memory, size_t bytes) {
  given(memory) = nullptr;
  if (bytes == 0) return;
  if (cuda::has_context()) {
    require(cuda::allocate(memory, bytes), ncclUnhandledCudaError, "cuMemAlloc failed");
  } else if (posix_memalign(memory, NCCL_WIN_REQUIRED_ALIGNMENT, bytes) != 0) {
    throw std::bad_alloc();
  }
}

void release(void* memory) {
  if (cuda::place_of(memory) != cuda::Place::device) return std::free(memory);
  require(cuda::release(memory), ncclUnhandledCudaError, "cuMemFree failed");
}

// No buffer needs registering, so its address serves as the handle.
template <class Handle>
void enrol(ncclComm_t comm, void* buffer, size_t, Handle* handle) {
  Communicator::find(comm);
  given(handle) = static_cast<Handle>(buffer);
}

void enrol_window(ncclComm_t comm, void* buffer, size_t bytes, ncclWindow_t* window, int) {
  enrol(comm, buffer, bytes, window);
}

void withdraw(ncclComm_t comm, void*) { Communicator::find(comm); }

void get_buffer(ncclComm_t comm, ncclWindow_t window, void** buffer) {
  enrol(comm, window, 0, buffer);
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

void add_memory(Table& table) {
  table.ncclMemAlloc = entry<allocate>;
  table.ncclMemFree = entry<release>;
  table.ncclCommRegister = entry<enrol<void*>>;
  table.ncclCommDeregister = entry<withdraw>;
  table.ncclCommWindowRegister = entry<enrol_window>;
  table.ncclCommWindowDeregister = entry<withdraw>;
  table.ncclWinGetUserPtr = entry<get_buffer>;
}

}  // namespace latebind::detail::nccl::builtin
