#include "rules.hpp"

#include <algorithm>

#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::stubs {
namespace {

void require(bool holds, const auto&... otherwise) {
  if (!holds) throw RuleError{concat(otherwise...)};
}

// One rule. An equals sign is as good as a space.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(gaps), rest_.size()));
    return trim(rest_);
  }

  std::string next() {
    const std::string_view word = rest().substr(0, rest_.find_first_of(gaps));
    rest_.remove_prefix(word.size());
    return lowercase(word);
  }

  int number(std::string_view key, int least) {
    const auto found = parse_number(next());
    require(found >= least, key, " needs a whole number from ", least, " up");
    return *found;
  }

 private:
  static constexpr std::string_view gaps = " \t\r=";
  std::string_view rest_;
};

size_t read_function(Words& words) {
  const std::string name = words.next();
  size_t index = 0;
  while (index < library.functions.size() && lowercase(library.functions[index]) != name) ++index;
  require(index < library.functions.size(), "the ", library.name, " stub has no function \"", name,
          "\"");
  return index;
}

int read_result(Words& words) {
  const std::string name = words.next();
  if (const auto number = parse_number(name); number > 0) return *number;
  std::vector<std::string_view> known;
  for (const NamedResult& result : library.results) {
    if (lowercase(result.name) == name) return result.code;
    known.push_back(result.name);
  }
  throw RuleError{concat("result needs a number above 0, or one of ", join(known, ", ", 12))};
}

Rule read_rule(Words& words, bool fails) {
  Rule rule{read_function(words)};
  if (fails) rule.result = library.results.front().code;
  for (std::string key; !(key = words.next()).empty();) {
    if (key == "call") {
      rule.call = words.number(key, 1);
    } else if (key == "rank" && library.rank_of != nullptr) {
      rule.rank = words.number(key, 0);
    } else if (key == "result" && fails) {
      rule.result = read_result(words);
    } else {
      require(key == "ms" && !fails, "\"", key, "\" is not one of call, ",
              library.rank_of != nullptr ? "rank, " : "", fails ? "result" : "ms");
      rule.milliseconds = words.number(key, 0);
    }
  }
  require(fails || rule.milliseconds, "a delay needs ms=N");
  return rule;
}

std::string read_version(Words& words) {
  require(!library.oldest_version.empty(), "the ", library.name, " stub has no versions");
  std::string version = words.next();
  const auto parts = split(version, '.');
  const auto is_part = [](auto part) { return parse_number(part) >= 0 && part.size() <= 2; };
  require(parts.size() <= 3 && std::ranges::all_of(parts, is_part) &&
              !is_older(version, library.oldest_version) &&
              !is_older(library.newest_version, version),
          "the version must be from ", library.oldest_version, " to ", library.newest_version);
  return version;
}

void read(Words words, Rules& rules) {
  const std::string verb = words.next();
  if (verb == "fail" || verb == "delay") {
    rules.of_functions.push_back(read_rule(words, verb == "fail"));
  } else if (verb == "version") {
    rules.version = read_version(words);
  } else if (verb == "devices" && library.has_devices) {
    rules.devices = words.number(verb, 0);
  } else if (verb == "record") {
    rules.records = true;
    if (words.rest().empty()) return;
    require(words.next() == "file" && !words.rest().empty(), "record takes only file=PATH");
    rules.record_file = loader::absolute_path(words.rest());
    return;
  } else {
    require(verb.empty(), "a rule starts with version, fail, delay",
            library.has_devices ? ", devices" : "", " or record");
  }
  require(words.rest().empty(), "\"", words.rest(), "\" is left over; put a ; between rules");
}

}  // namespace

Rules parse_rules(std::string_view text) {
  Rules rules;
  for (const auto line : split(text, '\n')) {
    for (const auto rule : split(line, ';')) {
      try {
        read(Words(rule), rules);
      } catch (const RuleError& error) {
        throw RuleError{printable(concat("in \"", trim(rule), "\": ", error.text))};
      }
    }
  }
  return rules;
}

}  // namespace latebind::detail::stubs
