#include "loader/elf_image.hpp"

#include <algorithm>
#include <span>

#include "loader/elf_header.hpp"
#include "loader/limits.hpp"

namespace latebind::detail::loader {
namespace {

using Dynamic = std::span<const Elf64_Dyn>;

constexpr std::string_view bad_names = "its library names and paths are out of bounds or too long";

uint64_t value_of(Dynamic dynamic, int64_t tag) {
  const auto found = std::ranges::find(dynamic, tag, &Elf64_Dyn::d_tag);
  return found == dynamic.end() ? 0 : found->d_un.d_val;
}

std::optional<LinkInfo> read_link_info(Dynamic dynamic, Bytes strings) {
  LinkInfo link;
  size_t budget = limits::elf_string_bytes;
  for (const Elf64_Dyn& entry : dynamic) {
    // The dynamic linker loads a filter's library as it does a dependency.
    const bool is_needed = entry.d_tag == DT_NEEDED || entry.d_tag == DT_FILTER;
    std::string* target = is_needed                   ? &link.needed.emplace_back()
                          : entry.d_tag == DT_SONAME  ? &link.soname
                          : entry.d_tag == DT_RPATH   ? &link.rpath
                          : entry.d_tag == DT_RUNPATH ? &link.runpath
                                                      : nullptr;
    if (target == nullptr) continue;
    auto text = strings.string(entry.d_un.d_val, budget);
    if (!text) return std::nullopt;
    budget -= text->size();
    *target = std::move(*text);
  }
  if (!link.runpath.empty()) link.rpath.clear();
  return link;
}

// What the file puts at `address` and after it, up to the end of that segment.
Bytes bytes_at(uint64_t address, Bytes file, std::span<const Elf64_Phdr> segments) {
  for (const Elf64_Phdr& segment : segments) {
    const uint64_t offset = address - segment.p_vaddr;
    if (address != 0 && segment.p_type == PT_LOAD && offset < segment.p_filesz) {
      return file.from(segment.p_offset + offset, segment.p_filesz - offset);
    }
  }
  return {};
}

Expected<std::vector<Elf64_Dyn>> read_dynamic(Bytes file, std::span<const Elf64_Phdr> segments) {
  const auto segment = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (segment == segments.end()) return damaged("it has no dynamic section");
  auto dynamic = bytes_at(segment->p_vaddr, file, segments)
                     .from(0, segment->p_filesz)
                     .elements<Elf64_Dyn>(limits::dynamic_entries + 1);
  const auto end = std::ranges::find(dynamic, int64_t{DT_NULL}, &Elf64_Dyn::d_tag);
  if (end == dynamic.end()) {
    return dynamic.size() > limits::dynamic_entries
               ? too_many("dynamic entries", limits::dynamic_entries)
               : damaged("its dynamic section has no end");
  }
  dynamic.erase(end, dynamic.end());
  return dynamic;
}

}  // namespace

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers.
namespace {

Dynamic loaded_section(uintptr_t dynamic) {
  const auto* entries = reinterpret_cast<const Elf64_Dyn*>(dynamic);
  size_t count = 0;
  while (entries[count].d_tag != DT_NULL) ++count;
  return {entries, count};
}

// glibc relocates the addresses in a dynamic section only if that is writable.
template <class Element>
const Element* loaded_table(uintptr_t base, Dynamic section, int64_t tag) {
  const uintptr_t address = value_of(section, tag);
  return reinterpret_cast<const Element*>(address < base ? address + base : address);
}

}  // namespace

LinkInfo read_loaded_link_info(uintptr_t base, uintptr_t dynamic) {
  const Dynamic section = loaded_section(dynamic);
  const std::string_view strings(loaded_table<char>(base, section, DT_STRTAB),
                                 value_of(section, DT_STRSZ));
  return read_link_info(section, strings).value_or(LinkInfo{});
}

void visit_loaded_references(uintptr_t base, uintptr_t dynamic, const ReferenceVisitor& visit) {
  const Dynamic section = loaded_section(dynamic);
  const auto* symbols = loaded_table<Elf64_Sym>(base, section, DT_SYMTAB);
  const auto* strings = loaded_table<char>(base, section, DT_STRTAB);
  for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const size_t count = value_of(section, bytes) / sizeof(Elf64_Rela);
    for (const Elf64_Rela& each :
         std::span(loaded_table<Elf64_Rela>(base, section, table), count)) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(each.r_info)];
      if (&symbol != symbols &&
          visit(symbol, strings + symbol.st_name, *reinterpret_cast<void**>(base + each.r_offset)))
        return;
    }
  }
}

void* read_loaded_import(uintptr_t base, uintptr_t dynamic, std::string_view symbol) {
  void* found = nullptr;
  visit_loaded_references(base, dynamic, [&](const Elf64_Sym&, const char* name, void*& target) {
    if (symbol != name) return false;
    found = target;
    return true;
  });
  return found;
}

std::vector<void*> read_interposed_calls(uintptr_t base, uintptr_t dynamic) {
  std::vector<void*> targets;
  visit_loaded_references(base, dynamic, [&](const Elf64_Sym& each, const char*, void*& target) {
    const bool is_own =
        each.st_shndx != SHN_UNDEF && each.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    if (is_own && target != reinterpret_cast<void*>(base + each.st_value))
      targets.push_back(target);
    return false;
  });
  return targets;
}
// NOLINTEND(performance-no-int-to-ptr)

Expected<ElfImage> ElfImage::parse(Bytes bytes) {
  auto segments = read_segments(bytes);
  if (!segments) return segments.rejection();
  auto dynamic = read_dynamic(bytes, *segments);
  if (!dynamic) return dynamic.rejection();

  const auto table = [&](int64_t tag) {
    return bytes_at(value_of(*dynamic, tag), bytes, *segments);
  };
  ElfImage image;
  image.strings_ = table(DT_STRTAB);
  image.symbols_ = table(DT_SYMTAB);
  image.gnu_hash_ = table(DT_GNU_HASH);
  image.gnu_header_ = image.gnu_hash_.element<GnuHashHeader>().value_or(GnuHashHeader{});
  image.buckets_ =
      image.gnu_hash_.from(sizeof(GnuHashHeader) + uint64_t{8} * image.gnu_header_.bloom_words);
  image.chains_ = image.buckets_.from(uint64_t{4} * image.gnu_header_.bucket_count);
  image.sysv_hash_ = table(DT_HASH);
  image.symbol_versions_ = table(DT_VERSYM);
  image.version_definitions_ = table(DT_VERDEF);
  if (image.strings_.empty() || image.symbols_.empty()) return damaged("it has no symbol table");
  auto link = read_link_info(*dynamic, image.strings_);
  if (!link) return damaged(bad_names);
  image.link_ = std::move(*link);
  return image;
}

Expected<LinkInfo> ElfImage::link_info_of_any(Bytes bytes) {
  auto segments = read_segments(bytes, Accepts::programs_too);
  if (!segments) return segments.rejection();
  if (std::ranges::count(*segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type) == 0)
    return LinkInfo{};
  auto dynamic = read_dynamic(bytes, *segments);
  if (!dynamic) return dynamic.rejection();
  auto link = read_link_info(*dynamic, bytes_at(value_of(*dynamic, DT_STRTAB), bytes, *segments));
  if (!link) return damaged(bad_names);
  return std::move(*link);
}

bool ElfImage::defines(std::string_view symbol) const {
  return gnu_hash_.empty() ? in_sysv_hash(symbol) : in_gnu_hash(symbol);
}

std::vector<std::string> ElfImage::imports_starting_with(std::string_view prefix) const {
  // A GNU hash table leaves out the imports, which come first.
  const uint32_t count =
      gnu_hash_.empty()
          ? sysv_hash_.element<SysvHashHeader>().value_or(SysvHashHeader{}).symbol_count
          : gnu_header_.first_hashed;
  std::vector<std::string> names;
  for (uint32_t i = 0; i < count; ++i) {
    const auto symbol = symbols_.element<Elf64_Sym>(i);
    if (!symbol) break;
    if (symbol->st_shndx != SHN_UNDEF) continue;
    const auto name = strings_.string(symbol->st_name, 256);
    if (name && name->starts_with(prefix)) names.push_back(*name);
  }
  return names;
}

bool ElfImage::defines_at(uint64_t index, std::string_view symbol) const {
  const auto entry = symbols_.element<Elf64_Sym>(index);
  return entry && entry->st_shndx != SHN_UNDEF &&
         strings_.string(entry->st_name, symbol.size()) == symbol;
}

bool ElfImage::in_gnu_hash(std::string_view symbol) const {
  if (gnu_header_.bucket_count == 0) return false;
  const uint32_t hash = gnu_hash_of(symbol);
  const uint64_t first = buckets_.element<uint32_t>(hash % gnu_header_.bucket_count).value_or(0);
  if (first < gnu_header_.first_hashed) return false;
  // Each read is a system call, and few chains are longer than this.
  constexpr uint64_t links_at_once = 16;
  for (uint64_t index = first; index < first + limits::hash_chain;) {
    const auto links =
        chains_.from(4 * (index - gnu_header_.first_hashed)).elements<uint32_t>(links_at_once);
    if (links.empty()) break;
    for (const uint32_t link : links) {
      if ((link | 1) == (hash | 1) && defines_at(index, symbol)) return true;
      if ((link & 1) != 0) return false;
      ++index;
    }
  }
  return false;
}

bool ElfImage::in_sysv_hash(std::string_view symbol) const {
  const auto header = sysv_hash_.element<SysvHashHeader>();
  if (!header || header->bucket_count == 0) return false;
  uint32_t hash = 0;
  for (const unsigned char letter : symbol) {
    hash = (hash << 4) + letter;
    hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
  }

  const auto buckets = sysv_hash_.from(sizeof(*header));
  const auto chains = buckets.from(uint64_t{4} * header->bucket_count);
  uint32_t index = buckets.element<uint32_t>(hash % header->bucket_count).value_or(0);
  for (size_t steps = 0; index != 0 && steps < limits::hash_chain; ++steps) {
    if (defines_at(index, symbol)) return true;
    index = chains.element<uint32_t>(index).value_or(0);
  }
  return false;
}

}  // namespace latebind::detail::loader
