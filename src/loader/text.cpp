#include "loader/text.hpp"

#include <algorithm>
#include <charconv>
#include <locale>

namespace latebind::detail {
namespace {

// The size of the first character, or 0 if it is invalid or a control.
size_t printable_character_size(std::string_view bytes) {
  // Taking the facet from a locale would link every other facet, 500 KB in all.
  struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};
  const auto* begin = reinterpret_cast<const char8_t*>(bytes.data());
  const char8_t* end = begin;
  std::mbstate_t state{};
  char32_t code = 0;
  char32_t* code_end = nullptr;
  Utf8().in(state, begin, begin + bytes.size(), end, &code, &code + 1, code_end);
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return is_control || is_surrogate ? 0 : end - begin;
}

}  // namespace

Digits::Digits(long long number)
    : digits_(),
      size_(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.begin()) {}

Digits::Digits(unsigned long long number)
    : digits_(),
      size_(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.begin()) {}

std::string concat_all(std::initializer_list<std::string_view> parts) {
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  std::string text(size, '\0');
  char* end = text.data();
  for (const std::string_view part : parts) end = std::copy(part.begin(), part.end(), end);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin) parts.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Not std::tolower, which follows the host's locale.
std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  return upper;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(words(list), word) > 0;
}

size_t copy_text(std::string_view text, char* target, size_t capacity) noexcept {
  size_t size = std::min(text.size(), capacity - 1);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  *std::copy_n(text.data(), size, target) = '\0';
  return size;
}

std::optional<int> parse_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string version_after(std::string_view text, std::string_view marker) {
  const size_t found = text.find(marker);
  if (found == std::string_view::npos) return {};
  text.remove_prefix(
      std::min(text.find_first_of("0123456789", found + marker.size()), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return std::string(text.substr(0, text.find_last_not_of('.') + 1));
}

bool is_older(std::string_view version, std::string_view than) {
  const auto numbers = [](std::string_view dotted) {
    std::vector<int> parts;
    for (const auto part : split(dotted, '.')) parts.push_back(parse_number(part).value_or(0));
    while (!parts.empty() && parts.back() == 0) parts.pop_back();
    return parts;
  };
  return std::ranges::lexicographical_compare(numbers(version), numbers(than));
}

std::string printable(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    const size_t size = byte >= ' ' && byte <= '~' ? 1 : printable_character_size(bytes);
    if (size > 0) {
      text += bytes.substr(0, size);
    } else {
      text += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    }
    bytes.remove_prefix(std::max<size_t>(size, 1));
  }
  return text;
}

}  // namespace latebind::detail
