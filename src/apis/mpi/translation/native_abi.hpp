// The two families of providers, as far as they differ in more than the values in constants.txt.
#pragma once

#include <cstdint>

#include "engines/mpi/constants.hpp"

namespace latebind::detail::mpi {

// MPICH, and Intel MPI, MVAPICH and Cray MPICH, which keep its ABI.
struct Mpich {
  // Of all but files, which are pointers.
  using Handle = uint32_t;

  struct Status {
    int hidden[2];
    int source, tag, error;
  };

  static constexpr intptr_t in_place = -1;
  static constexpr intptr_t status_ignore = 1;
  static constexpr intptr_t buffer_automatic = -2;
  static constexpr int last_code = 0x3fffffff;
  static constexpr auto column = &constants::Number::mpich;
};

struct OpenMpi {
  using Handle = uintptr_t;

  struct Status {
    int source, tag, error;
    int hidden[3];
  };

  static constexpr intptr_t in_place = 1;
  static constexpr intptr_t status_ignore = 0;
  static constexpr int last_code = 92;
  static constexpr auto column = &constants::Number::open_mpi;

  // MPICH has these in variables.
  static constexpr intptr_t unweighted = 2;
  static constexpr intptr_t weights_empty = 3;
  static constexpr intptr_t all_variables = -1;
};

inline constexpr int64_t native_displacement_current = -54278278;

}  // namespace latebind::detail::mpi
