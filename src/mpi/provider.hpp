// A loaded MPI: its functions and handles, and the conversion of single values to and from it.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "mpi/api.hpp"
#include "mpi/native_abi.hpp"
#include "mpi/standard.hpp"

namespace latebind::detail::mpi {

class Provider : public dispatch::TableBinding<Table> {
 public:
  using Handles = std::span<const constants::Handle>;
  using Numbers = std::span<const constants::Number>;

  // The standard's predefined handles lie below this, and no native handle does. Every other handle
  // that the program holds is the native one, so translation needs no map, lock or allocation.
  static constexpr uintptr_t predefined_limit = 1024;

  // No provider takes it for any constant, so the provider reports the bad argument.
  static constexpr int invalid_number = INT_MIN;

  // `major_version` says which of the constants marked with a version it has.
  Provider(const loader::SharedObject& object, bool is_open_mpi, int major_version);

  template <class Function>
  [[nodiscard]] Function* native(size_t index) const {
    return reinterpret_cast<Function*>(natives_[index]);
  }

  [[nodiscard]] uintptr_t native_handle(uintptr_t standard) const {
    return standard < predefined_limit ? handles_[standard] : standard;
  }

  [[nodiscard]] uintptr_t standard_handle(Handles kind, uintptr_t native) const {
    for (const constants::Handle& constant : kind) {
      if (handles_[constant.standard] == native) return constant.standard;
    }
    return native;
  }

  template <class Abi>
  [[nodiscard]] int native_number(Numbers kind, int standard) const {
    for (const constants::Number& constant : kind) {
      if (constant.standard == standard && has(constant.*Abi::column)) {
        return (constant.*Abi::column).value;
      }
    }
    return standard == MPI_UNDEFINED ? standard : invalid_number;
  }

  template <class Abi>
  [[nodiscard]] int standard_number(Numbers kind, int native) const {
    for (const constants::Number& constant : kind) {
      if ((constant.*Abi::column).value == native && has(constant.*Abi::column)) {
        return constant.standard;
      }
    }
    return MPI_UNDEFINED;
  }

  // For any code but success.
  [[nodiscard, gnu::cold]] int standard_error(int native) const;
  [[nodiscard]] int native_error(int standard) const;

  // Raises MPI_ERR_UNSUPPORTED_OPERATION on `comm`.
  [[nodiscard]] int refuse(size_t index, MPI_Comm comm) const;

  // Takes the result of the provider's MPI_Init. If this rank is alone although the launcher
  // started several, that becomes an error, and later calls are as fatal as with no MPI.
  [[nodiscard]] int finish_init(int code) const noexcept;

  [[nodiscard]] bool is_running() const;

 private:
  [[nodiscard]] bool has(constants::Native constant) const {
    return constant.first_major_version == 0 || constant.first_major_version <= major_version_;
  }
  [[nodiscard]] int standard_class(int native_class) const;
  [[nodiscard]] int native_class_of(int native_code) const;

  mutable std::array<dispatch::Entry, std::size(function_names)> natives_{};
  std::array<uintptr_t, predefined_limit> handles_{};
  int (*call_errhandler_)(uintptr_t comm, int code);
  bool is_open_mpi_;
  int major_version_;

  // The latest native codes that say more than their class.
  static constexpr size_t detail_slots = (MPI_ERR_LASTCODE + 1 - first_detailed_code) / class_count;
  mutable std::array<std::atomic<int>, detail_slots> details_{};
  mutable std::atomic<size_t> next_detail_ = 0;
};

inline const Provider& current_provider() { return static_cast<const Provider&>(api.current()); }

}  // namespace latebind::detail::mpi
