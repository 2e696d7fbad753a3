// Tables of function pointers, and how to fill one without naming its members.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace latebind::detail::dispatch {

// A table is a struct of function pointers, which generic code sees as an array of these. Hence
// -fno-strict-aliasing.
using Entry = void (*)();

// Holds its text, so that a list of thousands needs no relocation when the program starts.
struct FunctionName {
  char text[56];
};

// Those of one of our APIs, or of a library that the application describes.
class FunctionNames {
 public:
  template <size_t count>
  constexpr FunctionNames(const FunctionName (&names)[count]) : fixed_(names) {}
  explicit FunctionNames(std::span<const std::string> names) : given_(names) {}

  constexpr const char* operator[](size_t index) const {
    return given_.empty() ? fixed_[index].text : given_[index].c_str();
  }
  [[nodiscard]] constexpr size_t size() const { return fixed_.size() + given_.size(); }

 private:
  std::span<const FunctionName> fixed_;
  std::span<const std::string> given_;
};

// names.size() if it is not there.
constexpr size_t find_function(FunctionNames names, std::string_view name) {
  size_t index = 0;
  while (index < names.size() && name != names[index]) ++index;
  return index;
}

// Keeps the compiler from making a table into data, which every program would relocate at its
// start.
template <class Pointer>
[[gnu::always_inline]] inline Pointer opaque(Pointer pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

// Converts to a member of any signature, as `Behaviour::call<index, Result, Arguments...>`.
template <class Behaviour, size_t index>
struct AnyMember {
  template <class Result, class... Arguments>
  using Pointer = Result (*)(Arguments...);

  template <class Result, class... Arguments>
  [[gnu::always_inline]] constexpr operator Pointer<Result, Arguments...>() const {
    const auto function = &Behaviour::template call<index, Result, Arguments...>;
    return std::is_constant_evaluated() ? function : opaque(function);
  }
};

template <class Table, class Behaviour>
constexpr Table table_of() {
  return []<size_t... index>(std::index_sequence<index...>) {
    return Table{AnyMember<Behaviour, index>{}...};
  }
  (std::make_index_sequence<sizeof(Table) / sizeof(Entry)>{});
}

// What an entry point does before it jumps. Slots are written with release stores. On x86-64 every
// load acquires, and only a plain one is folded into the jump; elsewhere, and for TSan, the
// ordering has to be asked for.
template <class Pointer>
[[gnu::always_inline]] inline Pointer read_slot(const Pointer& slot) {
#if defined(__x86_64__) && !defined(LATEBIND_THREAD_SANITIZER)
  return slot;
#else
  return __atomic_load_n(&slot, __ATOMIC_ACQUIRE);
#endif
}

}  // namespace latebind::detail::dispatch
