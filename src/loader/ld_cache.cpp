#include "loader/ld_cache.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <span>

#include "loader/bytes.hpp"
#include "loader/hwcaps.hpp"
#include "loader/limits.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

struct Header {
  std::array<char, 20> magic;
  uint32_t entry_count;
  std::array<uint32_t, 6> unused;
};

struct [[gnu::packed]] Entry {
  uint32_t flags, soname, path, os_version;
  uint64_t hardware_capabilities;
};

// Before glibc 2.32 the file starts with a table in an older format.
std::string_view skip_old_format(std::string_view bytes) {
  if (!bytes.starts_with("ld.so-1.7.0")) return bytes;
  const uint64_t end = 16 + uint64_t{12} * Bytes(bytes).element<uint32_t>(3).value_or(0);
  return bytes.substr(std::min<uint64_t>((end + 7) / 8 * 8, bytes.size()));
}

}  // namespace

Expected<LdCache> LdCache::parse(std::string_view bytes) {
  constexpr const char* fix = "run ldconfig as root";
  LdCache cache;
  cache.bytes_ = skip_old_format(bytes);
  const auto header = Bytes(cache.bytes_).element<Header>();
  if (!header || !cache.bytes_.starts_with("glibc-ld.so.cache1.1")) {
    return Rejection{Result::unreadable, "it is not in ldconfig's format", fix};
  }
  if (header->entry_count > limits::cache_entries) {
    return Rejection{Result::over_limit,
                     concat("it has more than ", limits::cache_entries, " entries"), fix};
  }
  const size_t size = header->entry_count * sizeof(Entry);
  cache.entries_ = cache.bytes_.substr(sizeof(Header), size);
  if (cache.entries_.size() < size) {
    return Rejection{Result::truncated, "it ends in the middle of its entries", fix};
  }
  return cache;
}

std::vector<std::string> LdCache::paths_of(std::string_view soname) const {
  const auto name_of = [&](const Entry& entry, std::string_view as_long_as) {
    return bytes_.substr(std::min<size_t>(entry.soname, bytes_.size()), as_long_as.size());
  };
  // ldconfig sorts from last to first, and puts a digit after any other character. It reads digits
  // as numbers, so the search goes by what comes before them.
  const std::string_view start = soname.substr(0, soname.find_first_of("0123456789"));
  const auto rank = [](char letter) { return letter >= '0' && letter <= '9' ? INT_MAX : letter; };
  const std::span entries(reinterpret_cast<const Entry*>(entries_.data()),
                          entries_.size() / sizeof(Entry));
  auto entry = std::ranges::partition_point(entries, [&](const Entry& each) {
    return std::ranges::lexicographical_compare(start, name_of(each, start), {}, rank, rank);
  });

  std::vector<std::string> paths;
  std::vector<std::string> variants;
  const std::string sought =
      soname.ends_with('.') ? std::string(soname) : std::string(soname) + '\0';
  for (; entry != entries.end() && name_of(*entry, start) == start; ++entry) {
    if (name_of(*entry, sought) != sought) continue;
    const auto path = Bytes(bytes_).string(entry->path, PATH_MAX);
    if (path && path->starts_with('/'))
      (entry->hardware_capabilities == 0 ? paths : variants).push_back(*path);
  }
  if (variants.empty()) return paths;
  auto next = paths.begin();
  for (const auto subfolder : hwcaps_subfolders()) {
    for (const std::string& path : variants) {
      if (!subfolder.empty() && contains(path, subfolder)) next = paths.insert(next, path) + 1;
    }
  }
  return paths;
}

}  // namespace latebind::detail::loader
