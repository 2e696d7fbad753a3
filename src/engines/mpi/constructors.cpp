// The constructors of derived datatypes.
#include <algorithm>
#include <numeric>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/entry.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

using Created = NonNull<MPI_Datatype>;
using Parts = std::vector<Layout::Part>;

void append(std::vector<int>& all, int one) { all.push_back(one); }
void append(std::vector<int>& all, std::span<const int> more) {
  all.insert(all.end(), more.begin(), more.end());
}

std::vector<int> joined(const auto&... arguments) {
  std::vector<int> all;
  (append(all, arguments), ...);
  return all;
}

std::vector<MPI_Aint> addresses_in(const MPI_Aint* offsets, int count) {
  const auto all = array_of(offsets, count);
  return {all.begin(), all.end()};
}

MPI_Aint extent_of(const Type& type) { return type->layout.bounds.extent(); }

MPI_Datatype create(Layout layout, Contents contents) {
  return Type({{}, std::move(layout), std::move(contents)}).new_handle();
}

// Of `count` parts, each of which `part_at` makes.
MPI_Datatype create(int count, const auto& part_at, Contents contents) {
  Parts parts;
  parts.reserve(count);
  for (int i = 0; i < count; ++i) parts.push_back(part_at(i));
  return create(Layout::of(parts), std::move(contents));
}

void duplicate_type(const Type& type, Created copy) {
  const Contents contents{MPI_COMBINER_DUP, {}, {}, {type}};
  *copy = new_handle_with_attributes(
      type, Type({{}, type->layout, contents, type->is_committed, type->reduce}));
}

void resize(const Type& type, MPI_Aint lower, MPI_Aint extent, Created created) {
  *created = create(type->layout.resized(lower, extent),
                    {MPI_COMBINER_RESIZED, {}, {lower, extent}, {type}});
}

void contiguous(int count, const Type& element, Created created) {
  *created =
      create(Layout::of({{0, count, element}}), {MPI_COMBINER_CONTIGUOUS, {count}, {}, {element}});
}

void vector(int count, int length, int stride, const Type& element, Created created) {
  *created = create(Layout::of({{0, length, element, count, product(stride, extent_of(element))}}),
                    {MPI_COMBINER_VECTOR, {count, length, stride}, {}, {element}});
}

void hvector(int count, int length, MPI_Aint stride, const Type& element, Created created) {
  *created = create(Layout::of({{0, length, element, count, stride}}),
                    {MPI_COMBINER_HVECTOR, {count, length}, {stride}, {element}});
}

void indexed(int count, const int* lengths, const int* offsets, const Type& element,
             Created created) {
  const auto part_at = [&](int i) {
    return Layout::Part{product(offsets[i], extent_of(element)), lengths[i], element};
  };
  const auto integers = joined(count, array_of(lengths, count), array_of(offsets, count));
  *created = create(count, part_at, {MPI_COMBINER_INDEXED, integers, {}, {element}});
}

void hindexed(int count, const int* lengths, const MPI_Aint* offsets, const Type& element,
              Created created) {
  const auto part_at = [&](int i) { return Layout::Part{offsets[i], lengths[i], element}; };
  const auto integers = joined(count, array_of(lengths, count));
  *created = create(count, part_at,
                    {MPI_COMBINER_HINDEXED, integers, addresses_in(offsets, count), {element}});
}

void indexed_block(int count, int length, const int* offsets, const Type& element,
                   Created created) {
  const auto part_at = [&](int i) {
    return Layout::Part{product(offsets[i], extent_of(element)), length, element};
  };
  const auto integers = joined(count, length, array_of(offsets, count));
  *created = create(count, part_at, {MPI_COMBINER_INDEXED_BLOCK, integers, {}, {element}});
}

void hindexed_block(int count, int length, const MPI_Aint* offsets, const Type& element,
                    Created created) {
  const auto part_at = [&](int i) { return Layout::Part{offsets[i], length, element}; };
  const auto addresses = addresses_in(offsets, count);
  *created =
      create(count, part_at, {MPI_COMBINER_HINDEXED_BLOCK, {count, length}, addresses, {element}});
}

void structure(int count, const int* lengths, const MPI_Aint* offsets, const MPI_Datatype* handles,
               Created created) {
  const auto given = array_of(handles, count);
  const std::vector<Type> elements(given.begin(), given.end());
  const auto part_at = [&](int i) { return Layout::Part{offsets[i], lengths[i], elements[i]}; };
  const auto integers = joined(count, array_of(lengths, count));
  *created = create(count, part_at,
                    {MPI_COMBINER_STRUCT, integers, addresses_in(offsets, count), elements});
}

// `slice(dimension, row)` picks the parts of one dimension, whose elements are of type `row`.
Layout array_layout(std::span<const int> sizes, int order, Type row, const auto& slice) {
  require(!sizes.empty(), MPI_ERR_ARG, "an array needs a dimension");
  require(order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG, "invalid order");
  for (size_t i = 0; i < sizes.size(); ++i) {
    const size_t dimension = order == MPI_ORDER_C ? sizes.size() - 1 - i : i;
    require(sizes[dimension] > 0, MPI_ERR_ARG, "an array's size is not positive");
    const MPI_Aint extent = product(sizes[dimension], extent_of(row));
    row = Type({{}, Layout::of(slice(dimension, row)).resized(0, extent)});
  }
  return row->layout;
}

void subarray(int dimensions, const int* sizes, const int* subsizes, const int* starts, int order,
              const Type& element, Created created) {
  const auto integers = joined(dimensions, array_of(sizes, dimensions),
                               array_of(subsizes, dimensions), array_of(starts, dimensions), order);
  const auto slice = [&](size_t i, const Type& row) {
    require(starts[i] >= 0 && subsizes[i] <= sizes[i] - starts[i], MPI_ERR_ARG,
            "the subarray reaches outside the array");
    return Parts{{starts[i] * extent_of(row), subsizes[i], row}};
  };
  *created = create(array_layout(array_of(sizes, dimensions), order, element, slice),
                    {MPI_COMBINER_SUBARRAY, integers, {}, {element}});
}

// Every distribution is a cyclic one with blocks of some length.
MPI_Count block_length(int distribution, int argument, MPI_Count size, int processes) {
  const MPI_Count even_share = (size + processes - 1) / processes;
  if (distribution == MPI_DISTRIBUTE_NONE) return even_share;
  const bool is_cyclic = distribution == MPI_DISTRIBUTE_CYCLIC;
  require(is_cyclic || distribution == MPI_DISTRIBUTE_BLOCK, MPI_ERR_ARG, "invalid distribution");
  const MPI_Count least = is_cyclic ? 1 : even_share;
  if (argument == MPI_DISTRIBUTE_DFLT_DARG) return least;
  require(argument >= least, MPI_ERR_ARG, "the blocks are too short");
  return argument;
}

void darray(int size, int rank, int dimensions, const int* sizes, const int* distributions,
            const int* arguments, const int* grid, int order, const Type& element,
            Created created) {
  const auto integers = joined(size, rank, dimensions, array_of(sizes, dimensions),
                               array_of(distributions, dimensions), array_of(arguments, dimensions),
                               array_of(grid, dimensions), order);
  const auto processes_from = [&](size_t first) {
    return std::accumulate(grid + first, grid + dimensions, MPI_Count{1}, product);
  };
  require(std::all_of(grid, grid + dimensions, [](int side) { return side > 0; }) &&
              processes_from(0) == size && rank >= 0 && rank < size,
          MPI_ERR_ARG, "the grid does not hold that size and rank");

  const auto slice = [&](size_t i, const Type& row) {
    const MPI_Count length = block_length(distributions[i], arguments[i], sizes[i], grid[i]);
    const MPI_Count first = rank / processes_from(i + 1) % grid[i] * length;
    const MPI_Count period = length * grid[i];
    const MPI_Count blocks = (sizes[i] - first - length + period) / period;
    const MPI_Count rest = first + blocks * period;
    const MPI_Aint extent = extent_of(row);
    return Parts{{product(first, extent), length, row, blocks, product(period, extent)},
                 {product(rest, extent), std::max<MPI_Count>(sizes[i] - rest, 0), row}};
  };
  *created = create(array_layout(array_of(sizes, dimensions), order, element, slice),
                    {MPI_COMBINER_DARRAY, integers, {}, {element}});
}

}  // namespace

void add_constructors(Table& table) {
  SERVE(Type_dup, duplicate_type);
  SERVE(Type_create_resized, resize);
  SERVE(Type_contiguous, contiguous);
  SERVE(Type_vector, vector);
  SERVE(Type_create_hvector, hvector);
  SERVE(Type_indexed, indexed);
  SERVE(Type_create_hindexed, hindexed);
  SERVE(Type_create_indexed_block, indexed_block);
  SERVE(Type_create_hindexed_block, hindexed_block);
  SERVE(Type_create_struct, structure);
  SERVE(Type_create_subarray, subarray);
  SERVE(Type_create_darray, darray);
}

}  // namespace latebind::detail::mpi::builtin
