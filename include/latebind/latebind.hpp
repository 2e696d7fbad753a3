// latebind's C++17 API. It is inline over the C API, which documents each call, so no standard
// library type crosses into liblatebind and the host's C++ ABI does not matter.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "latebind/blas_table.h"
#include "latebind/latebind.h"

namespace latebind {

using Attempt = latebind_attempt;
using Failure = latebind_failure;
using LogLevel = latebind_log_level;
using Report = latebind_report;

class Error : public std::runtime_error {
 public:
  explicit Error(latebind_error code) : std::runtime_error(latebind_last_error()), code_(code) {}
  [[nodiscard]] latebind_error code() const noexcept { return code_; }

  static void throw_if(latebind_error code) {
    if (code != LATEBIND_OK) throw Error(code);
  }

 private:
  latebind_error code_;
};

class Api {
 public:
  explicit Api(latebind_api* api) noexcept : api_(api) {}

  [[nodiscard]] bool available() const noexcept { return latebind_available(api_) != 0; }
  [[nodiscard]] bool has_function(const char* function) const noexcept {
    return latebind_has_function(api_, function) != 0;
  }
  [[nodiscard]] const Report& report() const noexcept { return *latebind_get_report(api_); }
  [[nodiscard]] std::string_view provider() const noexcept { return report().provider; }
  [[nodiscard]] std::string_view version() const noexcept { return report().version; }
  [[nodiscard]] std::string_view path() const noexcept { return report().path; }
  [[nodiscard]] std::string_view detail(const char* name) const noexcept {
    return latebind_report_detail(&report(), name);
  }
  [[nodiscard]] std::vector<Attempt> attempts() const {
    const Report& all = report();
    std::vector<Attempt> copies(all.attempt_count);
    for (size_t i = 0; i < copies.size(); ++i) copies[i] = *all.attempts[i];
    return copies;
  }

  // These throw Error. That of load() carries the report.
  void load() const { Error::throw_if(latebind_load(api_)); }
  void set_selection(const std::string& list) const {
    Error::throw_if(latebind_set_selection(api_, list.c_str()));
  }
  void add_folder(const std::string& folder) const {
    Error::throw_if(latebind_add_folder(api_, folder.c_str()));
  }
  void set_minimum_version(const std::string& version) const {
    Error::throw_if(latebind_set_minimum_version(api_, version.c_str()));
  }
  void require_function(const std::string& function) const {
    Error::throw_if(latebind_require_function(api_, function.c_str()));
  }

  [[nodiscard]] latebind_api* handle() const noexcept { return api_; }

 private:
  latebind_api* api_;
};

inline Api nccl() noexcept { return Api(latebind_nccl()); }
inline Api blas() noexcept { return Api(latebind_blas()); }
inline Api mpi() noexcept { return Api(latebind_mpi()); }
inline Api cublas() noexcept { return Api(latebind_cublas()); }
inline Api lapack() noexcept { return Api(latebind_lapack()); }

inline int blas_threads() noexcept { return latebind_blas_get_threads(); }
inline void set_blas_threads(int count) { Error::throw_if(latebind_blas_set_threads(count)); }
inline void switch_blas(const std::string& selection) {
  Error::throw_if(latebind_blas_switch(selection.c_str()));
}
// Were the parameter a reference, GCC would warn callers that the result may dangle.
inline const latebind_blas_table& open_blas(std::string_view selection) {
  const latebind_blas_table* table = nullptr;
  Error::throw_if(latebind_blas_open(std::string(selection).c_str(), &table, nullptr));
  return *table;
}

// Calls `callback(LogLevel, std::string_view)`. The callback is kept by reference: it must outlive
// its use, which `latebind_set_log_callback(nullptr, nullptr)` ends.
template <class Callback>
void set_log_callback(Callback& callback) {
  const auto relay = [](LogLevel level, const char* message, void* context) {
#ifdef __cpp_exceptions
    // Were latebind's private runtime to catch it, the program's would count it as still in flight.
    try {
      (*static_cast<Callback*>(context))(level, std::string_view(message));
    } catch (...) {
    }
#else
    (*static_cast<Callback*>(context))(level, std::string_view(message));
#endif
  };
  Error::throw_if(latebind_set_log_callback(relay, (void*)&callback));
}

// Calls `handler(const Failure&)`, which is kept by reference in the same way.
template <class Handler>
void set_failure_handler(Handler& handler) {
  const auto relay = [](const Failure* failure, void* context) {
    (*static_cast<Handler*>(context))(*failure);
  };
  Error::throw_if(latebind_set_failure_handler(relay, (void*)&handler));
}

}  // namespace latebind
