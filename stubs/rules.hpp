// The language of LATEBIND_STUB_<NAME>, as in "version 2.14; fail ncclSend call=3 rank=1".
#pragma once

#include <string>
#include <vector>

#include "library.hpp"

namespace latebind::detail::stubs {

struct Rule {
  size_t function;
  // Counted from 1, for each rank. By default, all.
  std::optional<int> call{}, rank{};
  // One of the two.
  std::optional<int> result{}, milliseconds{};
};

struct Rules {
  std::string version;
  int devices = 8;
  std::vector<Rule> of_functions;
  bool records = false;
  // Empty for a record in memory.
  std::string record_file;
};

struct RuleError {
  std::string text;
};

// Throws a RuleError.
Rules parse_rules(std::string_view text);

}  // namespace latebind::detail::stubs
