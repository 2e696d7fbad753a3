// What a program asks of a datatype, and packing.
#include <algorithm>
#include <utility>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/request.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

template <class Count>
Count or_undefined(std::optional<MPI_Count> count) {
  return count && std::in_range<Count>(*count) ? static_cast<Count>(*count) : MPI_UNDEFINED;
}

void commit(NonNull<MPI_Datatype> type) { Type(*type)->is_committed = true; }

template <class Count>
void get_size(const Type& type, NonNull<Count> size) {
  *size = or_undefined<Count>(type->layout.size);
}

template <Bounds Layout::*bounds>
void get_extent(const Type& type, NonNull<MPI_Aint> lower, NonNull<MPI_Aint> extent) {
  *lower = (type->layout.*bounds).lower;
  *extent = (type->layout.*bounds).extent();
}

void get_envelope(const Type& type, NonNull<int> integers, NonNull<int> addresses,
                  NonNull<int> datatypes, NonNull<int> combiner) {
  *integers = static_cast<int>(type->contents.integers.size());
  *addresses = static_cast<int>(type->contents.addresses.size());
  *datatypes = static_cast<int>(type->contents.datatypes.size());
  *combiner = type->contents.combiner;
}

void get_contents(const Type& type, int integer_capacity, int address_capacity,
                  int datatype_capacity, int* integers, MPI_Aint* addresses,
                  MPI_Datatype* datatypes) {
  const Contents& contents = type->contents;
  require(!type->is_predefined(), MPI_ERR_TYPE, "a predefined datatype has no contents");
  require(array_of(integers, integer_capacity).size() >= contents.integers.size() &&
              array_of(addresses, address_capacity).size() >= contents.addresses.size() &&
              array_of(datatypes, datatype_capacity).size() >= contents.datatypes.size(),
          MPI_ERR_ARG, "an array is shorter than the envelope says");
  std::ranges::copy(contents.integers, integers);
  std::ranges::copy(contents.addresses, addresses);
  std::ranges::transform(contents.datatypes, datatypes, &Type::new_handle);
}

// ---- Statuses ----

template <class Count>
void get_count(NonNull<const MPI_Status> status, const Type& type, NonNull<Count> count) {
  const MPI_Count bytes = bytes_in(*status);
  const MPI_Count size = type->layout.size;
  *count = size == 0 ? 0 : bytes % size == 0 ? or_undefined<Count>(bytes / size) : MPI_UNDEFINED;
}

template <class Count>
void get_elements(NonNull<const MPI_Status> status, const Type& type, NonNull<Count> count) {
  *count = or_undefined<Count>(
      convert(type->layout, bytes_in(*status), &Layout::size, &Layout::basic_elements));
}

void set_elements(NonNull<MPI_Status> status, const Type& type, MPI_Count count) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  set_bytes(*status,
            convert(type->layout, count, &Layout::basic_elements, &Layout::size).value_or(0));
}

// ---- Packing ----

// Where `bytes` start in a packed buffer, past which the position then moves.
template <class Count>
Count advance(const void* packed, MPI_Count size, Count& position, MPI_Count bytes) {
  require(position >= 0 && size >= 0, MPI_ERR_ARG, "the size or the position is negative");
  require(bytes <= size - position, MPI_ERR_TRUNCATE, "the packed buffer is too small");
  require(bytes == 0 || packed != nullptr, MPI_ERR_BUFFER, "the buffer is null");
  return std::exchange(position, position + bytes);
}

template <class Count>
void pack(const void* address, Count count, const Type& type, void* packed, Count size,
          NonNull<Count> position, const Comm&) {
  const Buffer buffer(address, count, type);
  const Count start = advance(packed, size, *position, buffer.bytes());
  Buffer::of_bytes(static_cast<char*>(packed) + start, buffer.bytes()).copy_from(buffer);
}

template <class Count>
void unpack(const void* packed, Count size, NonNull<Count> position, void* address, Count count,
            const Type& type, const Comm&) {
  const Buffer buffer(address, count, type);
  const Count start = advance(packed, size, *position, buffer.bytes());
  buffer.copy_from(Buffer::of_bytes(static_cast<const char*>(packed) + start, buffer.bytes()));
}

template <class Count>
void get_packed_size(Count count, const Type& type, const Comm&, NonNull<Count> size) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  *size = or_undefined<Count>(product(count, type->layout.size));
}

}  // namespace

void add_datatypes(Table& table) {
  SERVE(Type_commit, commit);
  SERVE(Type_free, free_with_attributes<Datatype>);
  SERVE(Type_size, get_size<int>), SERVE(Type_size_x, get_size<MPI_Count>);
  SERVE(Type_get_extent, get_extent<&Layout::bounds>);
  SERVE(Type_get_extent_x, get_extent<&Layout::bounds>);
  SERVE(Type_get_true_extent, get_extent<&Layout::true_bounds>);
  SERVE(Type_get_true_extent_x, get_extent<&Layout::true_bounds>);
  SERVE(Type_get_envelope, get_envelope);
  SERVE(Type_get_contents, get_contents);
  SERVE(Get_count, get_count<int>), SERVE(Get_count_c, get_count<MPI_Count>);
  SERVE(Get_elements, get_elements<int>), SERVE(Get_elements_x, get_elements<MPI_Count>);
  SERVE_BOTH_WIDTHS(Status_set_elements, set_elements), SERVE(Status_set_elements_x, set_elements);
  SERVE(Pack, pack<int>), SERVE(Pack_c, pack<MPI_Count>);
  SERVE(Unpack, unpack<int>), SERVE(Unpack_c, unpack<MPI_Count>);
  SERVE(Pack_size, get_packed_size<int>), SERVE(Pack_size_c, get_packed_size<MPI_Count>);
}

}  // namespace latebind::detail::mpi::builtin
