#include "apis/mpi/darray.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "apis/mpi/refusal.hpp"

namespace latebind::detail::mpi {
namespace {

constexpr int standard_default = 19;

// The arguments of MPI_Type_create_darray, in either width.
template <class Count>
struct Darray {
  int size;
  int rank;
  int dimensions;
  const Count* sizes;
  const int* distributions;
  const int* arguments;
  const int* grid;
  int order;
  MPI_Datatype element;

  // If not, the provider reports the error.
  [[nodiscard]] bool is_readable() const { return sizes && distributions && arguments && grid; }

  // The dimensions, from the one whose index changes fastest in memory.
  [[nodiscard]] int fastest(int step) const {
    return order == MPI_ORDER_C ? dimensions - 1 - step : step;
  }

  [[nodiscard]] MPI_Count even_share(int i) const { return (sizes[i] - 1) / grid[i] + 1; }

  // Whether dimension `i` has 19, and blocks of 19 would be legal and differ from the default.
  [[nodiscard]] bool is_ambiguous(int i) const {
    if (arguments[i] != standard_default || grid[i] <= 1 || sizes[i] <= 1) return false;
    return distributions[i] == MPI_DISTRIBUTE_CYCLIC ||
           (distributions[i] == MPI_DISTRIBUTE_BLOCK && even_share(i) < standard_default);
  }

  [[nodiscard]] bool is_ambiguous() const {
    for (int i = 0; is_readable() && i < dimensions; ++i) {
      if (is_ambiguous(i)) return true;
    }
    return false;
  }

  int create(auto* function, int replaced, int replacement, MPI_Datatype* created) const {
    std::vector<int> copy(arguments, arguments + (arguments ? std::max(dimensions, 0) : 0));
    std::ranges::replace(copy, replaced, replacement);
    return function(size, rank, dimensions, sizes, distributions,
                    copy.empty() ? arguments : copy.data(), grid, order, element, created);
  }
};

template <class Count>
auto* darray_function(const Table& functions) {
  if constexpr (std::is_same_v<Count, int>) {
    return functions.MPI_Type_create_darray;
  } else {
    return functions.MPI_Type_create_darray_c;
  }
}

// ---- Creating ----

template <class Count, bool refuses_ambiguity>
int create_from_standard(int size, int rank, int dimensions, const Count* sizes,
                         const int* distributions, const int* arguments, const int* grid, int order,
                         MPI_Datatype element, MPI_Datatype* created) {
  const Darray<Count> array{size,      rank, dimensions, sizes,  distributions,
                            arguments, grid, order,      element};
  if (refuses_ambiguity && array.is_ambiguous()) {
    throw Refusal{MPI_ERR_ARG,
                  "in the mpi.h that the caller was compiled with, 19 is both a block length and "
                  "MPI_DISTRIBUTE_DFLT_DARG. Compile it again with this latebind's mpi.h"};
  }
  return array.create(darray_function<Count>(current_table()), standard_default,
                      MPI_DISTRIBUTE_DFLT_DARG, created);
}

// Frees a datatype that was only a step to another.
struct Temporary {
  Temporary() = default;
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() {
    if (type != MPI_DATATYPE_NULL) current_table().MPI_Type_free(&type);
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;
};

// The rows that one process has of dimension `i`: its whole blocks, and then a last, short one.
template <class Count>
int create_slice(const Darray<Count>& array, int i, MPI_Datatype row, MPI_Datatype* slice) {
  const Table& mpi = current_table();
  const MPI_Count size = array.sizes[i];
  MPI_Count length = array.arguments[i];
  if (length == MPI_DISTRIBUTE_DFLT_DARG || array.distributions[i] == MPI_DISTRIBUTE_NONE) {
    length = array.distributions[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : array.even_share(i);
  }
  int position = array.rank;
  for (int later = i + 1; later < array.dimensions; ++later) position /= array.grid[later];
  const MPI_Count first = position % array.grid[i] * length;
  const MPI_Count period = length * array.grid[i];
  const MPI_Count count = (size - first - length + period) / period;
  const MPI_Count rest = first + count * period;

  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  Temporary blocks;
  Temporary both;
  int code = mpi.MPI_Type_get_extent(row, &lower, &extent);
  if (code != MPI_SUCCESS) return code;
  code = mpi.MPI_Type_create_hvector_c(count, length, period * extent, row, &blocks.type);
  if (code != MPI_SUCCESS) return code;
  const MPI_Count lengths[] = {1, std::max<MPI_Count>(size - rest, 0)};
  const MPI_Count offsets[] = {first * extent, rest * extent};
  const MPI_Datatype parts[] = {blocks.type, row};
  code = mpi.MPI_Type_create_struct_c(2, lengths, offsets, parts, &both.type);
  if (code != MPI_SUCCESS) return code;
  return mpi.MPI_Type_create_resized(both.type, 0, size * extent, slice);
}

// Replaces what the provider made, after it has checked the arguments, with the right layout.
template <class Count>
int rebuild(const Darray<Count>& array, MPI_Datatype* created) {
  int code = current_table().MPI_Type_free(created);
  Temporary row;
  for (int step = 0; step < array.dimensions && code == MPI_SUCCESS; ++step) {
    Temporary slice;
    code =
        create_slice(array, array.fastest(step), step == 0 ? array.element : row.type, &slice.type);
    std::swap(row.type, slice.type);
  }
  if (code == MPI_SUCCESS) std::swap(*created, row.type);
  return code;
}

template <class Count>
int create_for_standard(int size, int rank, int dimensions, const Count* sizes,
                        const int* distributions, const int* arguments, const int* grid, int order,
                        MPI_Datatype element, MPI_Datatype* created) {
  const Darray<Count> array{size,      rank, dimensions, sizes,  distributions,
                            arguments, grid, order,      element};
  for (int i = 0; array.is_readable() && i < dimensions; ++i) {
    if (distributions[i] == MPI_DISTRIBUTE_BLOCK && arguments[i] == standard_default &&
        grid[i] > 0 && array.even_share(i) > standard_default) {
      throw Refusal{MPI_ERR_ARG, "blocks of 19 are too short for the array"};
    }
  }
  const int code = array.create(darray_function<Count>(current_binding().inner),
                                MPI_DISTRIBUTE_DFLT_DARG, standard_default, created);
  return code == MPI_SUCCESS && array.is_ambiguous() ? rebuild(array, created) : code;
}

// Intel MPI 2021.17 places the rows of a cyclic block by the part of a row that the rank has.
template <class Count>
int create_for_intel(int size, int rank, int dimensions, const Count* sizes,
                     const int* distributions, const int* arguments, const int* grid, int order,
                     MPI_Datatype element, MPI_Datatype* created) {
  const Darray<Count> array{size,      rank, dimensions, sizes,  distributions,
                            arguments, grid, order,      element};
  const int code = darray_function<Count>(current_binding().inner)(
      size, rank, dimensions, sizes, distributions, arguments, grid, order, element, created);
  bool is_row_split = false;
  for (int step = 0; step < dimensions && code == MPI_SUCCESS; ++step) {
    const int i = array.fastest(step);
    if (is_row_split && distributions[i] == MPI_DISTRIBUTE_CYCLIC && arguments[i] > 1) {
      return rebuild(array, created);
    }
    is_row_split = is_row_split || grid[i] > 1;
  }
  return code;
}

// ---- Taking apart ----

// Converts the default block length in a datatype's `integers` to or from the standard's.
int replace_default(MPI_Datatype datatype, int* integers, bool is_for_standard) {
  MPI_Count count = 0;
  MPI_Count unused = 0;
  int combiner = 0;
  const int code = current_table().MPI_Type_get_envelope_c(datatype, &count, &unused, &unused,
                                                           &unused, &combiner);
  if (code != MPI_SUCCESS || combiner != MPI_COMBINER_DARRAY) return code;
  // In both forms, the integers end in the arguments, the grid and the order.
  const ptrdiff_t dimensions = integers[2];
  const std::span arguments(integers + count - 1 - 2 * dimensions, dimensions);
  if (is_for_standard && std::ranges::count(arguments, standard_default) > 0) {
    throw Refusal{MPI_ERR_TYPE,
                  "the datatype has blocks of 19, which is MPI_DISTRIBUTE_DFLT_DARG in the mpi.h "
                  "that the caller was compiled with. Compile it again with this latebind's mpi.h"};
  }
  std::ranges::replace(arguments, is_for_standard ? MPI_DISTRIBUTE_DFLT_DARG : standard_default,
                       is_for_standard ? standard_default : MPI_DISTRIBUTE_DFLT_DARG);
  return code;
}

// MPI_Type_get_contents in either width. The program has the standard ABI, or else the provider.
template <bool is_for_standard, auto member>
struct Contents;

template <bool is_for_standard, class... Rest, int (*Table::*member)(MPI_Datatype, Rest...)>
struct Contents<is_for_standard, member> {
  static int get(MPI_Datatype datatype, Rest... rest) {
    const Table& functions = is_for_standard ? current_table() : current_binding().inner;
    const int code = (functions.*member)(datatype, rest...);
    if (code != MPI_SUCCESS) return code;
    return replace_default(datatype, std::get<int*>(std::tuple(rest...)), is_for_standard);
  }
};

template <bool is_for_standard>
constexpr auto get_contents = Contents<is_for_standard, &Table::MPI_Type_get_contents>::get;
template <bool is_for_standard>
constexpr auto get_contents_c = Contents<is_for_standard, &Table::MPI_Type_get_contents_c>::get;

constexpr size_t darray = index_of("MPI_Type_create_darray");
constexpr size_t darray_c = index_of("MPI_Type_create_darray_c");
constexpr size_t contents = index_of("MPI_Type_get_contents");
constexpr size_t contents_c = index_of("MPI_Type_get_contents_c");

}  // namespace

void adapt_darray_to_standard_abi(Table& table) {
  table.MPI_Type_create_darray = guarded<darray, create_for_standard<int>>;
  table.MPI_Type_create_darray_c = guarded<darray_c, create_for_standard<MPI_Count>>;
  table.MPI_Type_get_contents = get_contents<false>;
  table.MPI_Type_get_contents_c = get_contents_c<false>;
}

void correct_intel_darray(Table& table) {
  table.MPI_Type_create_darray = create_for_intel<int>;
  table.MPI_Type_create_darray_c = create_for_intel<MPI_Count>;
}

void serve_superseded_darray(Binding& binding) {
  Table& table = binding.table;
  binding.serve(table.MPI_Type_create_darray_v1, guarded<darray, create_from_standard<int, true>>);
  binding.serve(table.MPI_Type_create_darray_v1_c,
                guarded<darray_c, create_from_standard<MPI_Count, true>>);
  binding.serve(table.MPI_Type_get_contents_v1, guarded<contents, get_contents<true>>);
  binding.serve(table.MPI_Type_get_contents_v1_c, guarded<contents_c, get_contents_c<true>>);
}

void offer_darray_with_standard_abi(Table& table) {
  table.MPI_Type_create_darray = guarded<darray, create_from_standard<int, false>>;
  table.MPI_Type_create_darray_c = guarded<darray_c, create_from_standard<MPI_Count, false>>;
  table.MPI_Type_get_contents = table.MPI_Type_get_contents_v1;
  table.MPI_Type_get_contents_c = table.MPI_Type_get_contents_v1_c;
}

}  // namespace latebind::detail::mpi
