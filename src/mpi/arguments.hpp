// The kinds of parameter in functions.txt. Each takes the program's argument; `native()` gives the
// provider's, and `finish()`, where there is one, carries the result back after the call.
#pragma once

#include <cstring>

#include "mpi/provider.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the ABI's handles and sentinels are such pointers.
namespace latebind::detail::mpi {

// ---- The call ----

[[gnu::always_inline]] inline auto to_native(auto& argument) {
  if constexpr (requires { argument.native(); }) {
    return argument.native();
  } else {
    return argument;
  }
}

[[gnu::always_inline]] inline void finish(auto& argument, int code) {
  if constexpr (requires { argument.finish(code); }) argument.finish(code);
}

template <class... Arguments>
[[gnu::always_inline]] inline int call_native(const Provider& provider, size_t index,
                                              Arguments&&... arguments) {
  int code =
      provider.native<int(decltype(to_native(arguments))...)>(index)(to_native(arguments)...);
  if (code != MPI_SUCCESS) code = current_provider().standard_error(code);
  (finish(arguments, code), ...);
  return code;
}

// ---- Handles ----

template <class Abi, class Standard>
class HandleIn {
 public:
  HandleIn(const Provider& provider, Standard handle)
      : native_(provider.native_handle(reinterpret_cast<uintptr_t>(handle))) {}
  [[nodiscard]] typename Abi::Handle native() const { return native_; }

 private:
  typename Abi::Handle native_;
};

template <class Abi, class Standard, const auto& kind, bool is_input>
class HandleByReference {
 public:
  HandleByReference(const Provider& provider, Standard* handle)
      : provider_(provider),
        handle_(handle),
        native_(provider.native_handle(is_input && handle ? reinterpret_cast<uintptr_t>(*handle)
                                                          : kind[0].standard)) {}
  typename Abi::Handle* native() { return handle_ != nullptr ? &native_ : nullptr; }
  void finish(int) const {
    if (handle_) *handle_ = reinterpret_cast<Standard>(provider_.standard_handle(kind, native_));
  }

 private:
  const Provider& provider_;
  Standard* handle_;
  typename Abi::Handle native_;
};

// A native handle is never wider than ours, so the array is converted where it lies: forwards on
// the way in, and backwards on the way out.
template <class Abi>
class RequestsInOut {
 public:
  RequestsInOut(const Provider& provider, MPI_Request* requests, int count)
      : provider_(provider), requests_(requests), count_(requests != nullptr ? count : 0) {
    for (int i = 0; i < count_; ++i) {
      native()[i] = provider.native_handle(reinterpret_cast<uintptr_t>(requests[i]));
    }
  }
  [[nodiscard]] auto* native() const { return reinterpret_cast<typename Abi::Handle*>(requests_); }
  void finish(int) const {
    for (int i = count_; i > 0; --i) {
      const uintptr_t handle = provider_.standard_handle(constants::request, native()[i - 1]);
      requests_[i - 1] = reinterpret_cast<MPI_Request>(handle);
    }
  }

 private:
  const Provider& provider_;
  MPI_Request* requests_;
  int count_;
};

// ---- Numbers ----

// With `has_plain_values`, only negative numbers are constants, as with ranks and tags.
template <class Abi, const auto& kind, bool has_plain_values = false>
class NumberIn {
 public:
  NumberIn(const Provider& provider, int number)
      : native_(has_plain_values && number >= 0 ? number
                                                : provider.native_number<Abi>(kind, number)) {}
  [[nodiscard]] int native() const { return native_; }

 private:
  int native_;
};

template <class Abi, const auto& kind>
class NumberOut {
 public:
  NumberOut(const Provider& provider, int* number) : provider_(provider), number_(number) {}
  [[nodiscard]] int* native() const { return number_; }
  void finish(int code) const {
    if (code == MPI_SUCCESS && number_) *number_ = provider_.standard_number<Abi>(kind, *number_);
  }

 private:
  const Provider& provider_;
  int* number_;
};

// ---- Buffers that may be MPI_IN_PLACE ----

template <class Abi, class Pointer>
class Buffer {
 public:
  Buffer(const Provider&, Pointer buffer) : buffer_(buffer) {}
  [[nodiscard]] Pointer native() const {
    return buffer_ == MPI_IN_PLACE ? reinterpret_cast<Pointer>(Abi::in_place) : buffer_;
  }

 private:
  Pointer buffer_;
};

// ---- Statuses. The provider's private members travel in ours. ----

// Leaves MPI_ERROR alone.
template <class Abi>
void copy_status(const Provider& provider, const typename Abi::Status& native, MPI_Status& status) {
  const auto standard = [&](Provider::Numbers kind, int number) {
    return number >= 0 ? number : provider.standard_number<Abi>(kind, number);
  };
  status.MPI_SOURCE = standard(constants::rank, native.source);
  status.MPI_TAG = standard(constants::tag, native.tag);
  std::memcpy(status.MPI_internal, native.hidden, sizeof(native.hidden));
}

template <class Abi>
class Status {
 public:
  Status(const Provider& provider, const MPI_Status* status) : is_given_(status != nullptr) {
    if (!is_given_) return;
    native_.source = NumberIn<Abi, constants::rank, true>(provider, status->MPI_SOURCE).native();
    native_.tag = NumberIn<Abi, constants::tag, true>(provider, status->MPI_TAG).native();
    std::memcpy(native_.hidden, status->MPI_internal, sizeof(native_.hidden));
  }
  [[nodiscard]] const void* native() const { return is_given_ ? &native_ : nullptr; }

 private:
  alignas(size_t) typename Abi::Status native_{};
  bool is_given_;
};

template <class Abi>
class StatusOut {
 public:
  StatusOut(const Provider& provider, MPI_Status* status) : provider_(provider), status_(status) {
    native_.error = untouched;
  }
  void* native() { return status_ ? &native_ : reinterpret_cast<void*>(Abi::status_ignore); }
  void finish(int) const {
    if (status_ == MPI_STATUS_IGNORE) return;
    copy_status<Abi>(provider_, native_, *status_);
    // Most calls do not set it, and programs read back what they put there.
    if (native_.error == untouched) return;
    status_->MPI_ERROR = native_.error == 0 ? MPI_SUCCESS : provider_.standard_error(native_.error);
  }

 private:
  static constexpr int untouched = INT_MIN;

  const Provider& provider_;
  MPI_Status* status_;
  alignas(size_t) typename Abi::Status native_{};
};

// The provider fills the program's array with its own smaller statuses, which are then spread out
// from the back.
template <class Abi>
class StatusesOut {
 public:
  StatusesOut(const Provider& provider, MPI_Status* statuses, int count)
      : provider_(provider), statuses_(statuses), count_(count) {}
  [[nodiscard]] void* native() const {
    return statuses_ ? statuses_ : reinterpret_cast<void*>(Abi::status_ignore);
  }
  void finish(int code) const {
    if (statuses_ == MPI_STATUSES_IGNORE) return;
    const bool has_errors = code != 0 && code % class_count == MPI_ERR_IN_STATUS;
    if (code != MPI_SUCCESS && !has_errors) return;
    for (int i = count_; i > 0; --i) {
      typename Abi::Status native;
      std::memcpy(&native, reinterpret_cast<char*>(statuses_) + (i - 1) * sizeof(native),
                  sizeof(native));
      MPI_Status& status = statuses_[i - 1];
      copy_status<Abi>(provider_, native, status);
      status.MPI_ERROR = has_errors && native.error ? provider_.standard_error(native.error) : 0;
    }
  }

 private:
  const Provider& provider_;
  MPI_Status* statuses_;
  int count_;
};

// ---- The names that functions.txt uses ----

// clang-format off
template <class Abi> using Comm = HandleIn<Abi, MPI_Comm>;
template <class Abi> using Datatype = HandleIn<Abi, MPI_Datatype>;
template <class Abi> using Errhandler = HandleIn<Abi, MPI_Errhandler>;
template <class Abi> using Group = HandleIn<Abi, MPI_Group>;
template <class Abi> using Info = HandleIn<Abi, MPI_Info>;
template <class Abi> using Op = HandleIn<Abi, MPI_Op>;

template <class Abi> using CommOut = HandleByReference<Abi, MPI_Comm, constants::comm, false>;
template <class Abi> using CommInOut = HandleByReference<Abi, MPI_Comm, constants::comm, true>;
template <class Abi> using DatatypeOut = HandleByReference<Abi, MPI_Datatype, constants::datatype, false>;
template <class Abi> using DatatypeInOut = HandleByReference<Abi, MPI_Datatype, constants::datatype, true>;
template <class Abi> using GroupOut = HandleByReference<Abi, MPI_Group, constants::group, false>;
template <class Abi> using GroupInOut = HandleByReference<Abi, MPI_Group, constants::group, true>;
template <class Abi> using RequestOut = HandleByReference<Abi, MPI_Request, constants::request, false>;
template <class Abi> using RequestInOut = HandleByReference<Abi, MPI_Request, constants::request, true>;

template <class Abi> using Rank = NumberIn<Abi, constants::rank, true>;
template <class Abi> using Tag = NumberIn<Abi, constants::tag, true>;
template <class Abi> using SplitType = NumberIn<Abi, constants::split_type>;
template <class Abi> using ThreadLevel = NumberIn<Abi, constants::thread_level>;
template <class Abi> using ThreadLevelOut = NumberOut<Abi, constants::thread_level>;
template <class Abi> using ComparisonOut = NumberOut<Abi, constants::comparison>;

template <class Abi> using SendBuffer = Buffer<Abi, const void*>;
template <class Abi> using ReceiveBuffer = Buffer<Abi, void*>;
// clang-format on

}  // namespace latebind::detail::mpi
// NOLINTEND(performance-no-int-to-ptr)
