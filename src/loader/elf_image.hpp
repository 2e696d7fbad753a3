// Reads a shared object as the dynamic linker would, but without running or trusting it.
#pragma once

#include <elf.h>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/bytes.hpp"
#include "loader/report.hpp"

namespace latebind::detail::loader {

constexpr uint32_t gnu_hash_of(std::string_view name) {
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  return hash;
}

struct LinkInfo {
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;  // Empty when there is a RUNPATH, which overrides it.
  std::string runpath;
};

// Of an object that is loaded at `base` and has its dynamic section at `dynamic`.
LinkInfo read_loaded_link_info(uintptr_t base, uintptr_t dynamic);

// Shows `visit` each symbol that such an object refers to, and the place that holds the address
// that it got, until it returns true.
using ReferenceVisitor = std::function<bool(const Elf64_Sym&, const char* name, void*& target)>;
void visit_loaded_references(uintptr_t base, uintptr_t dynamic, const ReferenceVisitor& visit);

// The address that the dynamic linker gave such an object for `symbol`; null if it asks for none.
void* read_loaded_import(uintptr_t base, uintptr_t dynamic, std::string_view symbol);

// The addresses that it was given in place of functions that it exports itself.
std::vector<void*> read_interposed_calls(uintptr_t base, uintptr_t dynamic);

struct Export {
  enum class Kind { function, data, thread_local_data };

  std::string name;
  // Empty for none.
  std::string version;
  Kind kind;
  // Whether it is the one that a new program gets, of those with its name.
  bool is_default;
};

// A view of the file's bytes, which must outlive it.
class ElfImage {
 public:
  static Expected<ElfImage> parse(Bytes bytes);
  // Of a library or a program. A static program has none.
  static Expected<LinkInfo> link_info_of_any(Bytes bytes);

  [[nodiscard]] const LinkInfo& link() const { return link_; }
  [[nodiscard]] bool defines(std::string_view symbol) const;
  [[nodiscard]] std::vector<std::string> imports_starting_with(std::string_view prefix) const;
  [[nodiscard]] Expected<std::vector<Export>> exports() const;

 private:
  struct GnuHashHeader {
    uint32_t bucket_count, first_hashed, bloom_words, bloom_shift;
  };

  struct SysvHashHeader {
    uint32_t bucket_count, symbol_count;
  };

  [[nodiscard]] uint64_t count_symbols() const;
  [[nodiscard]] bool defines_at(uint64_t index, std::string_view symbol) const;
  [[nodiscard]] bool in_gnu_hash(std::string_view symbol) const;
  [[nodiscard]] bool in_sysv_hash(std::string_view symbol) const;

  LinkInfo link_;
  // Each runs from the start of that table to the end of its segment.
  Bytes strings_, symbols_, gnu_hash_, sysv_hash_, symbol_versions_, version_definitions_;
  // The parts of the GNU hash table.
  GnuHashHeader gnu_header_{};
  Bytes buckets_, chains_;
};

}  // namespace latebind::detail::loader
