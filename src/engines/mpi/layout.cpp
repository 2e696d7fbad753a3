// Where a datatype's bytes lie, and moving them.
#include <algorithm>
#include <cstring>

#include "engines/mpi/datatype.hpp"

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

// The runs of bytes in some elements, in order.
class Runs {
 public:
  Runs(const Layout& layout, uintptr_t origin, MPI_Count count) : level_{&layout, origin, count} {}

  // Empty at the end.
  std::span<char> next() {
    for (;;) {
      const Layout& layout = *level_.layout;
      if (level_.count == 0 || layout.size == 0) {
        if (outer_.empty()) return {};
        level_ = outer_.back();
        outer_.pop_back();
      } else if (layout.is_run) {
        const MPI_Count count = layout.are_a_run(level_.count) ? level_.count : 1;
        auto* start = reinterpret_cast<char*>(level_.origin + layout.true_bounds.lower);
        skip_elements(count);
        return {start, static_cast<size_t>(count * layout.size)};
      } else {
        enter_next_block();
      }
    }
  }

 private:
  // The elements that are left of one type, and the next block of the first.
  struct Level {
    const Layout* layout;
    uintptr_t origin;
    MPI_Count count;
    size_t part = 0;
    MPI_Count block = 0;
  };

  void skip_elements(MPI_Count count) {
    level_.origin += static_cast<uintptr_t>(count) * level_.layout->bounds.extent();
    level_.count -= count;
  }

  void enter_next_block() {
    const Layout::Part& part = level_.layout->parts[level_.part];
    const uintptr_t start = level_.origin + part.offset + level_.block * part.stride;
    if (++level_.block == part.repeats) {
      level_.block = 0;
      if (++level_.part == level_.layout->parts.size()) {
        level_.part = 0;
        skip_elements(1);
      }
    }
    outer_.push_back(level_);
    level_ = {&part.element->layout, start, part.length};
  }

  Level level_;
  std::vector<Level> outer_;
};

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

Buffer Buffer::of_bytes(const void* address, MPI_Count count) { return {address, count, MPI_BYTE}; }

void Buffer::copy_from(const Buffer& source) const {
  if (address_ == source.address_ && type_ == source.type_) return;
  Runs sources(source.type_->layout, source.address_, source.count_);
  Runs targets(type_->layout, address_, count_);
  for (std::span<char> from, to;;) {
    if (from.empty()) from = sources.next();
    if (to.empty()) to = targets.next();
    const size_t bytes = std::min(from.size(), to.size());
    if (bytes == 0) return;
    std::memmove(to.data(), from.data(), bytes);
    from = from.subspan(bytes);
    to = to.subspan(bytes);
  }
}

}  // namespace latebind::detail::mpi::builtin
// NOLINTEND(performance-no-int-to-ptr)
