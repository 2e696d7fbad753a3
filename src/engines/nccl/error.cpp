#include "engines/nccl/error.hpp"

#include <array>
#include <mutex>
#include <set>

#include "engines/nccl/builtin.hpp"
#include "engines/nccl/device.hpp"
#include "engines/nccl/result_text.hpp"
#include "engines/nccl/task.hpp"
#include "loader/fork_safe_mutex.hpp"
#include "loader/log.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

struct StoredError {
  ncclResult_t code;
  std::array<char, 1024> text;
};

// A watchdog thread asks for the process's latest error, and a rank that is a thread for its own.
constinit ForkSafeMutex last_error_mutex;
constinit StoredError latest{};
constinit thread_local StoredError own{};
constinit thread_local StoredError snapshot{};

const StoredError& last() {
  if (own.code != ncclSuccess) return own;
  const std::scoped_lock lock(last_error_mutex);
  return snapshot = latest;
}

// NCCL's texts stay valid, and programs keep them. Past the limit, only until the next error.
const char* intern(const char* text) noexcept try {
  constexpr size_t limit = 4096;
  static constinit std::set<std::string>* texts = nullptr;
  const std::scoped_lock lock(last_error_mutex);
  if (texts == nullptr) texts = new std::set<std::string>;
  return texts->size() < limit ? texts->emplace(text).first->c_str() : text;
} catch (const std::bad_alloc&) {
  return text;
}

const char* last_text(ncclComm_t) { return intern(last().text.data()); }

// Many frameworks print this string and nothing else.
const char* text_of(ncclResult_t result) {
  const StoredError& stored = last();
  const bool is_latest = result != ncclSuccess && result == stored.code;
  return is_latest ? intern(stored.text.data()) : plain_text(result);
}

// Short enough to need no allocation.
Error out_of_memory() { return {ncclSystemError, "out of memory"}; }

}  // namespace

Error current_error() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const cuda::DriverError& error) {
    if (!error.is_capture()) return {ncclUnhandledCudaError, error.what()};
    return {ncclInvalidUsage,
            "the built-in NCCL runs on the processor, so a CUDA graph cannot capture it"};
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& error) {
    return {ncclSystemError, error.what()};
  }
} catch (const std::bad_alloc&) {
  return out_of_memory();
}

Error copy_of(const Error& error) noexcept try { return error; } catch (const std::bad_alloc&) {
  return out_of_memory();
}

ncclResult_t remember(const Error& error) noexcept {
  const StoredError before = own;
  own.code = error.code;
  const size_t length = copy_text(plain_text(error.code), own.text.data(), own.text.size());
  copy_text(": ", &own.text[length], 3);
  copy_text(error.text, &own.text[length + 2], own.text.size() - length - 2);
  {
    const std::scoped_lock lock(last_error_mutex);
    latest = own;
  }
  // A broken communicator gives its error again and again.
  if (std::string_view(before.text.data()) != own.text.data()) log(Level::warn, own.text.data());
  return error.code;
}

ncclResult_t fail_call() noexcept {
  const Error error = current_error();
  fail_open_group(error);
  return remember(error);
}

void add_errors(Table& table) {
  table.ncclGetLastError = last_text;
  table.ncclGetErrorString = text_of;
}

}  // namespace latebind::detail::nccl::builtin
