// constants.txt as arrays, one for each kind of constant.
#pragma once

#include <climits>
#include <cstdint>
#include <span>

namespace latebind::detail::mpi::constants {

// The standard's predefined handles lie below this, and no provider's own handle does.
inline constexpr intptr_t predefined_limit = 1024;

struct Native {
  int value;
  int first_major_version;
};

inline constexpr Native lacking{0, INT_MAX};

struct Number {
  char name[40];
  int standard;
  Native mpich;
  Native open_mpi;
};

// The first handle of each kind is its null handle.
struct Handle {
  char name[40];
  int standard;
  Native mpich;
  char open_mpi_symbol[40];
};

#include "latebind/generated/mpi_native_constants.inc"

constexpr const Number* find(std::span<const Number> kind, int standard) {
  for (const Number& constant : kind) {
    if (constant.standard == standard) return &constant;
  }
  return nullptr;
}

}  // namespace latebind::detail::mpi::constants
