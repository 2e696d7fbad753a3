// A datatype is a tree, so that its memory does not grow with its counts.
#pragma once

#include <optional>

#include "engines/mpi/attributes.hpp"

namespace latebind::detail::mpi::builtin {

// These fail on overflow.
MPI_Count sum(MPI_Count first, MPI_Count second);
MPI_Count product(MPI_Count first, MPI_Count second);

struct Datatype;
using Type = Ref<Datatype, MPI_Datatype>;

struct Bounds {
  MPI_Aint lower = 0;
  MPI_Aint upper = 0;

  [[nodiscard]] MPI_Aint extent() const { return upper - lower; }
};

struct Layout {
  // `repeats` blocks, `stride` bytes apart, of `length` elements each.
  struct Part {
    MPI_Aint offset;
    MPI_Count length;
    Type element;
    MPI_Count repeats = 1;
    MPI_Aint stride = 0;
  };

  static Layout of(const std::vector<Part>& parts);
  [[nodiscard]] Layout resized(MPI_Aint lower, MPI_Aint extent) const;

  // Whether `count` elements are one run of bytes, in order.
  [[nodiscard]] bool are_a_run(MPI_Count count) const {
    return is_run && (count <= 1 || bounds.extent() == size);
  }

  // Only those that hold data. A basic type has none.
  std::vector<Part> parts{};
  MPI_Count size = 0;
  MPI_Count basic_elements = 0;
  Bounds bounds{};
  Bounds true_bounds{};
  MPI_Aint alignment = 1;
  // Bounds that were set outrank those of the data, in every type made from this one.
  bool is_resized = false;
  bool is_run = true;
};

// The constructor's arguments.
struct Contents {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers{};
  std::vector<MPI_Aint> addresses{};
  std::vector<Type> datatypes{};
};

// Applies a predefined operation, and says whether it is defined for the type.
using Reducer = bool(MPI_Op op, const void* in, void* inout, MPI_Count count);

struct Datatype : Attributed<MPI_Datatype> {
  static constexpr Failure bad_handle{MPI_ERR_TYPE, "the datatype is null, freed or invalid"};
  static std::vector<Type> predefined();
  static MPI_Datatype null() { return MPI_DATATYPE_NULL; }

  Layout layout{};
  Contents contents{};
  bool is_committed = false;
  Reducer* reduce = nullptr;
};

// Elements in the program's memory.
class Buffer {
 public:
  Buffer(const void* address, MPI_Count count, Type type, MPI_Aint offset = 0);

  static Buffer of_bytes(const void* address, MPI_Count count);

  [[nodiscard]] MPI_Count bytes() const { return bytes_; }
  // Fills it as far as either reaches.
  void copy_from(const Buffer& source) const;

 private:
  uintptr_t address_;
  MPI_Count count_;
  Type type_;
  MPI_Count bytes_;
};

// Converts between the two measures of a message. Empty if it ends inside a basic element.
using Measure = MPI_Count Layout::*;
std::optional<MPI_Count> convert(const Layout& layout, MPI_Count amount, Measure from, Measure to);

// Fails unless `op` can reduce that type.
void require_reducible(MPI_Op op, const Type& type);

}  // namespace latebind::detail::mpi::builtin
