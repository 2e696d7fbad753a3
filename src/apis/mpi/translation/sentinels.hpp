// Pointers and offsets that may be one of the standard's special values.
#pragma once

#include "apis/mpi/refusal.hpp"
#include "apis/mpi/translation/provider.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the sentinels are such pointers.
namespace latebind::detail::mpi {

template <class Abi>
const void* native_buffer(const Provider&, const void* buffer) {
  // The odds are false. They make GCC jump over one move, which is shorter than a conditional one.
  const bool is_in_place = __builtin_expect_with_probability(buffer == MPI_IN_PLACE, true, 1);
  return is_in_place ? reinterpret_cast<void*>(Abi::in_place) : buffer;
}

inline const int* native_weights(const Provider& provider, const int* weights) {
  if (weights == MPI_UNWEIGHTED) return reinterpret_cast<int*>(provider.sentinels.unweighted);
  if (weights == MPI_WEIGHTS_EMPTY) return reinterpret_cast<int*>(provider.sentinels.weights_empty);
  return weights;
}

inline void* native_variable(const Provider& provider, MPI_T_pvar_handle handle) {
  if (handle != MPI_T_PVAR_ALL_HANDLES) return handle;
  return reinterpret_cast<void*>(provider.sentinels.all_variables);
}

inline MPI_Offset native_view_start(const Provider&, MPI_Offset start) {
  return start == MPI_DISPLACEMENT_CURRENT ? native_displacement_current : start;
}

inline void* native_attached_buffer(const Provider& provider, void* buffer) {
  if (buffer != MPI_BUFFER_AUTOMATIC) return buffer;
  if (provider.sentinels.buffer_automatic == 0) {
    throw Refusal{MPI_ERR_UNSUPPORTED_OPERATION, "this MPI lacks MPI_BUFFER_AUTOMATIC"};
  }
  return reinterpret_cast<void*>(provider.sentinels.buffer_automatic);
}

class DetachedBuffer {
 public:
  DetachedBuffer(const Provider&, void* buffer) : buffer_(static_cast<void**>(buffer)) {}
  [[nodiscard]] void** native() const { return buffer_; }
  void finish(int code) const {
    const auto* automatic = reinterpret_cast<void*>(current_provider().sentinels.buffer_automatic);
    if (code == MPI_SUCCESS && automatic != nullptr && *buffer_ == automatic) {
      *buffer_ = MPI_BUFFER_AUTOMATIC;
    }
  }

 private:
  void** buffer_;
};

}  // namespace latebind::detail::mpi
// NOLINTEND(performance-no-int-to-ptr)
