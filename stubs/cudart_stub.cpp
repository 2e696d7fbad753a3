// Errors, devices and kernels.
#include "cudart_stub.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "loader/copy_on_write.hpp"

namespace latebind::detail::stubs {
namespace {

#include "cudart_function_names.inc"

#define NAMED(code) \
  NamedResult { #code, code }
constexpr NamedResult results[] = {
    NAMED(cudaErrorUnknown),          NAMED(cudaErrorInvalidValue),
    NAMED(cudaErrorMemoryAllocation), NAMED(cudaErrorNoDevice),
    NAMED(cudaErrorInvalidDevice),    NAMED(cudaErrorNotReady),
    NAMED(cudaErrorLaunchFailure),    NAMED(cudaErrorInvalidResourceHandle),
    NAMED(cudaErrorNotSupported)};

constexpr const char* no_kernels = "the stub of the CUDA runtime cannot launch a kernel";

constinit thread_local int last_error = cudaSuccess;
constinit thread_local int own_device = 0;
constinit std::atomic<bool> has_launched = false;

int peek_at_error() { return has_launched ? cudaErrorNotSupported : last_error; }

int take_error() {
  const int code = peek_at_error();
  last_error = cudaSuccess;
  return code;
}

const char* name_of(int code) {
  const auto* found = std::ranges::find(results, code, &NamedResult::code);
  if (found != std::end(results)) return found->name.data();
  return code == cudaSuccess ? "cudaSuccess" : "unrecognized error code";
}

const char* text_of(int code) {
  return code == cudaErrorNotSupported && has_launched ? no_kernels : name_of(code);
}

int launch(const void*) {
  if (!has_launched.exchange(true)) log(Level::error, no_kernels);
  return cudaErrorNotSupported;
}

int reset() {
  has_launched = false;
  return cudaSuccess;
}

void get_version(int* code) {
  const auto [major, minor, patch] = announced_version({13, 0});
  given(code) = major * 1000 + minor * 10;
}

void require_device(int device) {
  require(announced_devices() > 0, cudaErrorNoDevice);
  require(device >= 0 && device < announced_devices(), cudaErrorInvalidDevice);
}

void count_devices(int* count) {
  given(count) = announced_devices();
  require_device(0);
}

void get_device(int* device) { given(device) = current_device(); }

void set_device(int device) {
  require_device(device);
  own_device = device;
}

void synchronize() { current_device(); }

void can_access(int* can, int device, int peer) {
  require_device(device);
  require_device(peer);
  given(can) = device != peer ? 1 : 0;
}

void get_bus_id(char* id, int capacity, int device) {
  require_device(device);
  require(capacity > 0 &&
          std::snprintf(&given(id), capacity, "0000:%02x:00.0", device + 1) < capacity);
}

void get_priorities(int* least, int* greatest) {
  for (int* priority : {least, greatest}) {
    if (priority != nullptr) *priority = 0;
  }
}

}  // namespace

constinit const Library library{.name = "cudart",
                                .soname = "libcudart.so.13",
                                .variable = "LATEBIND_STUB_CUDART",
                                .functions = function_names,
                                .results = results,
                                .unsupported = cudaErrorNotSupported,
                                .offers = [](size_t, std::string_view) { return true; },
                                .oldest_version = "12.0",
                                .newest_version = "13.99",
                                .has_devices = true};

int set_last_error(int code) { return last_error = code; }
void require_no_launch() { require(!has_launched, cudaErrorNotSupported); }

int current_device() {
  require_device(own_device);
  return own_device;
}

const Stub::Table& Stub::table() {
  static constinit CopyOnWrite<Table> functions;
  if (const Table* known = functions.get()) return *known;
  Table table{};
  table.cudaGetLastError = take_error;
  table.cudaPeekAtLastError = peek_at_error;
  table.cudaGetErrorName = name_of;
  table.cudaGetErrorString = text_of;
  table.cudaRuntimeGetVersion = table.cudaDriverGetVersion = Entry<get_version>::call;
  table.cudaGetDeviceCount = Entry<count_devices>::call;
  table.cudaGetDevice = Entry<get_device>::call;
  table.cudaSetDevice = Entry<set_device>::call;
  table.cudaDeviceSynchronize = Entry<synchronize>::call;
  table.cudaDeviceReset = reset;
  table.cudaDeviceCanAccessPeer = Entry<can_access>::call;
  table.cudaDeviceEnablePeerAccess = Entry<require_device>::call;
  table.cudaDeviceGetPCIBusId = Entry<get_bus_id>::call;
  table.cudaDeviceGetStreamPriorityRange = Entry<get_priorities>::call;
  table.cudaLaunchKernel = table.cudaLaunchKernelExC = table.cudaLaunchCooperativeKernel = launch;
  add_memory(table);
  add_streams(table);
  return functions.set(table);
}

// What nvcc's code calls, to register its kernels at the start and to launch one with <<< >>>.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {
int latebind_stub_cuda_device() { return own_device; }

void* __cudaRegisterFatBinary(void* binary) { return binary; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
void __cudaRegisterHostVar() {}
void __cudaRegisterManagedVar() {}
char __cudaInitModule() { return 0; }

// A failure here makes that code skip the launch itself.
int __cudaPushCallConfiguration() { return launch(nullptr); }
int __cudaPopCallConfiguration() { return launch(nullptr); }
int __cudaGetKernel() { return launch(nullptr); }
int __cudaLaunchKernel() { return launch(nullptr); }
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace latebind::detail::stubs
