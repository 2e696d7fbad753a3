// Where a datatype's bytes lie, and moving them.
#include <algorithm>
#include <cstring>

#include "mpi/builtin/datatype.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): with MPI_BOTTOM, an offset is a whole address.
namespace latebind::detail::mpi::builtin {
namespace {

void require_no_overflow(bool has_overflowed) {
  require(!has_overflowed, MPI_ERR_COUNT, "a size or offset does not fit in 64 bits");
}

// The reach of a part whose first element reaches `first`.
Bounds reach_of(const Layout::Part& part, Bounds first) {
  Bounds all{sum(first.lower, part.offset), sum(first.upper, part.offset)};
  for (const MPI_Aint shift : {product(part.length - 1, part.element->layout.bounds.extent()),
                               product(part.repeats - 1, part.stride)}) {
    MPI_Aint& bound = shift < 0 ? all.lower : all.upper;
    bound = sum(bound, shift);
  }
  return all;
}

void widen(std::optional<Bounds>& bounds, Bounds more) {
  const Bounds old = bounds.value_or(more);
  bounds = {std::min(old.lower, more.lower), std::max(old.upper, more.upper)};
  sum(bounds->upper, product(bounds->lower, -1));
}

// Calls visit(address, bytes) for each run of bytes, until it returns false.
bool walk(const Layout& layout, uintptr_t origin, MPI_Count count, const auto& visit) {
  if (layout.are_a_run(count) || layout.size == 0) {
    const auto bytes = static_cast<size_t>(count * layout.size);
    return bytes == 0 || visit(reinterpret_cast<char*>(origin + layout.true_bounds.lower), bytes);
  }
  for (MPI_Count i = 0; i < count; ++i, origin += layout.bounds.extent()) {
    if (layout.is_run) {
      if (!walk(layout, origin, 1, visit)) return false;
      continue;
    }
    for (const Layout::Part& part : layout.parts) {
      for (MPI_Count block = 0; block < part.repeats; ++block) {
        const uintptr_t start = origin + part.offset + block * part.stride;
        if (!walk(part.element->layout, start, part.length, visit)) return false;
      }
    }
  }
  return true;
}

}  // namespace

MPI_Count sum(MPI_Count first, MPI_Count second) {
  require_no_overflow(__builtin_add_overflow(first, second, &first));
  return first;
}

MPI_Count product(MPI_Count first, MPI_Count second) {
  require_no_overflow(__builtin_mul_overflow(first, second, &first));
  return first;
}

Layout Layout::of(const std::vector<Part>& parts) {
  Layout whole;
  std::optional<Bounds> data;
  std::optional<Bounds> set;
  for (const Part& part : parts) {
    require(part.length >= 0 && part.repeats >= 0, MPI_ERR_COUNT, "a count is negative");
    const Layout& element = part.element->layout;
    const MPI_Count count = product(part.length, part.repeats);
    if (count > 0 && element.is_resized) widen(set, reach_of(part, element.bounds));
    if (count == 0 || element.size == 0) continue;

    const Bounds reach = reach_of(part, element.true_bounds);
    whole.is_run = whole.is_run && (!data || reach.lower == data->upper) &&
                   element.are_a_run(part.length) &&
                   (part.repeats == 1 || part.stride == product(part.length, element.size));
    widen(data, reach);
    whole.size = sum(whole.size, product(count, element.size));
    whole.basic_elements += count * element.basic_elements;
    whole.alignment = std::max(whole.alignment, element.alignment);
    whole.parts.push_back(part);
  }
  whole.true_bounds = data.value_or(Bounds{});
  const MPI_Aint padding = -whole.true_bounds.extent() & (whole.alignment - 1);
  whole.bounds =
      set.value_or(Bounds{whole.true_bounds.lower, sum(whole.true_bounds.upper, padding)});
  whole.is_resized = set.has_value();
  return whole;
}

Layout Layout::resized(MPI_Aint lower, MPI_Aint extent) const {
  Layout copy = *this;
  copy.bounds = {lower, sum(lower, extent)};
  copy.is_resized = true;
  return copy;
}

std::optional<MPI_Count> convert(const Layout& layout, MPI_Count amount, Measure from, Measure to) {
  if (layout.size == 0) return amount == 0 ? std::optional(amount) : std::nullopt;
  MPI_Count converted = product(amount / layout.*from, layout.*to);
  amount %= layout.*from;
  for (const Layout::Part& part : layout.parts) {
    const Layout& element = part.element->layout;
    const MPI_Count taken = std::min(amount, part.length * part.repeats * element.*from);
    const auto more = taken > 0 ? convert(element, taken, from, to) : 0;
    if (!more) return std::nullopt;
    converted = sum(converted, *more);
    amount -= taken;
  }
  return amount == 0 ? std::optional(converted) : std::nullopt;
}

Buffer::Buffer(const void* address, MPI_Count count, Type type, MPI_Aint offset)
    : address_(reinterpret_cast<uintptr_t>(address) + offset),
      count_(count),
      type_(std::move(type)),
      bytes_(product(count, type_->layout.size)) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  require(type_->is_committed, MPI_ERR_TYPE, "the datatype is not committed");
  require(address != MPI_IN_PLACE, MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed there");
  // Nothing lies in the first page, and offsets from MPI_BOTTOM lead beyond it.
  require(bytes_ == 0 || address_ + type_->layout.true_bounds.lower >= 4096, MPI_ERR_BUFFER,
          "the buffer is null");
}

void Buffer::pack_into(char* packed) const {
  walk(type_->layout, address_, count_, [&](const char* run, size_t bytes) {
    packed = std::copy_n(run, bytes, packed);
    return true;
  });
}

std::vector<char> Buffer::packed() const {
  std::vector<char> packed(bytes_);
  pack_into(packed.data());
  return packed;
}

void Buffer::unpack(std::span<const char> packed) const {
  if (packed.empty()) return;
  walk(type_->layout, address_, count_, [&](char* run, size_t bytes) {
    bytes = std::min(bytes, packed.size());
    std::memmove(run, packed.data(), bytes);
    packed = packed.subspan(bytes);
    return !packed.empty();
  });
}

void Buffer::copy_from(const Buffer& source) const {
  const Layout& layout = source.type_->layout;
  if (!layout.are_a_run(source.count_)) return unpack(source.packed());
  unpack({reinterpret_cast<const char*>(source.address_ + layout.true_bounds.lower),
          static_cast<size_t>(source.bytes_)});
}

}  // namespace latebind::detail::mpi::builtin
// NOLINTEND(performance-no-int-to-ptr)
