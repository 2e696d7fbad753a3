// Lists what a library exports, with the versions.
#include <algorithm>
#include <map>

#include "loader/elf_header.hpp"
#include "loader/elf_image.hpp"
#include "loader/limits.hpp"

namespace latebind::detail::loader {
namespace {

constexpr Elf64_Versym is_not_default = 0x8000;

// By their indices. The first is the file's own name, which no symbol has as its version.
std::map<size_t, std::string> read_versions(Bytes definitions, Bytes strings) {
  std::map<size_t, std::string> names;
  for (size_t count = 0; count < limits::dynamic_entries; ++count) {
    const auto definition = definitions.element<Elf64_Verdef>();
    const auto first =
        definition ? definitions.from(definition->vd_aux).element<Elf64_Verdaux>() : std::nullopt;
    const auto name = first ? strings.string(first->vda_name, limits::symbol_bytes) : std::nullopt;
    if (!name) break;
    if (definition->vd_ndx > VER_NDX_GLOBAL) names[definition->vd_ndx] = *name;
    if (definition->vd_next == 0) break;
    definitions = definitions.from(definition->vd_next);
  }
  return names;
}

std::optional<Export::Kind> kind_of(const Elf64_Sym& symbol) {
  const bool is_defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS;
  if (!is_defined || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) return std::nullopt;
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
      return Export::Kind::function;
    case STT_TLS:
      return Export::Kind::thread_local_data;
    default:
      return Export::Kind::data;
  }
}

}  // namespace

// A GNU hash table ends with the chain that starts last.
uint64_t ElfImage::count_symbols() const {
  if (gnu_hash_.empty())
    return sysv_hash_.element<SysvHashHeader>().value_or(SysvHashHeader{}).symbol_count;
  const auto starts =
      buckets_.elements<uint32_t>(std::min<uint64_t>(gnu_header_.bucket_count, limits::symbols));
  uint64_t last = starts.empty() ? 0 : std::ranges::max(starts);
  if (last < gnu_header_.first_hashed) return gnu_header_.first_hashed;
  while ((chains_.element<uint32_t>(last - gnu_header_.first_hashed).value_or(1) & 1) == 0) ++last;
  return last + 1;
}

Expected<std::vector<Export>> ElfImage::exports() const {
  const uint64_t count = count_symbols();
  if (count > limits::symbols) return too_many("symbols", limits::symbols);
  auto versions = read_versions(version_definitions_, strings_);
  std::vector<Export> all;
  size_t bytes = 0;
  for (uint64_t index = 0; index < count; ++index) {
    const auto symbol = symbols_.element<Elf64_Sym>(index);
    if (!symbol) return damaged("its symbol table is shorter than its hash table says");
    const auto kind = kind_of(*symbol);
    if (!kind) continue;
    const auto name = strings_.string(symbol->st_name, limits::symbol_bytes);
    if (!name) return damaged("the name of a symbol is out of bounds or too long");
    const Elf64_Versym version =
        symbol_versions_.element<Elf64_Versym>(index).value_or(VER_NDX_GLOBAL);
    all.push_back(
        {*name, versions[version & ~is_not_default], *kind, (version & is_not_default) == 0});
    bytes += name->size() + all.back().version.size();
    if (bytes > limits::all_symbol_bytes)
      return too_many("bytes of symbol names", limits::all_symbol_bytes);
  }
  return all;
}

}  // namespace latebind::detail::loader
