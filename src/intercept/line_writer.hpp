// Formats a line of the trace. A traced call spends a third of its time here, so this copies in
// blocks of fixed sizes, which need no call of memcpy. Its buffer needs room for the excess.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace latebind::detail::intercept {

template <size_t capacity>
struct Snippet {
  Snippet() = default;
  explicit Snippet(std::string_view text) : size(text.copy(bytes.data(), capacity)) {}

  std::array<char, capacity> bytes{};
  size_t size = 0;
};

class LineWriter {
 public:
  explicit LineWriter(char* start) : end_(start) {}

  [[nodiscard]] char* end() const { return end_; }
  void go_back_to(char* place) { end_ = place; }

  LineWriter& operator<<(std::string_view text) {
    std::memcpy(end_, text.data(), text.size());
    end_ += text.size();
    return *this;
  }

  template <size_t capacity>
  LineWriter& operator<<(const Snippet<capacity>& snippet) {
    std::memcpy(end_, snippet.bytes.data(), capacity);
    end_ += snippet.size;
    return *this;
  }

  // Inlined, so that `end_` stays in a register: any store of a char could change it in memory.
  [[gnu::always_inline]] LineWriter& operator<<(int64_t number) {
    end_ = static_cast<uint64_t>(number) < 1000 ? write_small(end_, number)
                                                : write_large(end_, number);
    return *this;
  }

  void hexadecimal(uint64_t number) { end_ = std::to_chars(end_, end_ + 16, number, 16).ptr; }

  void three_digits(size_t number) { *this << std::string_view(&triples[3 * number], 3); }

 private:
  // "000001002" and so on.
  static constexpr auto triples = [] {
    std::array<char, 3000> digits{};
    for (int at = 0; at < 3000; ++at)
      digits[at] = static_cast<char>('0' + at / 3 / std::array{100, 10, 1}[at % 3] % 10);
    return digits;
  }();

  static char* write_small(char* end, size_t number) {
    const size_t zeros = number < 10 ? 2 : number < 100 ? 1 : 0;
    std::memcpy(end, &triples[3 * number + zeros], 3);
    return end + 3 - zeros;
  }

  static char* write_large(char* end, int64_t number) {
    if (number < 0) return std::to_chars(end, end + 20, number).ptr;
    LineWriter line(end);
    (line << number / 1000).three_digits(number % 1000);
    return line.end_;
  }

  char* end_;
};

}  // namespace latebind::detail::intercept
