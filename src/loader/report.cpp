#include "loader/report.hpp"

#include <algorithm>
#include <array>

#include "loader/text.hpp"

namespace latebind::detail::loader {

const char* name_of(Result result) {
  static constexpr std::array names = {
      "selected",           "not_found",          "unreadable",  "not_elf",
      "truncated",          "wrong_architecture", "link_stub",   "self",
      "missing_dependency", "missing_symbol",     "too_old",     "wrong_abi",
      "launcher_mismatch",  "no_driver",          "load_failed", "other_provider",
      "shadowed",           "bad_selection",      "over_limit",  "disabled",
      "wrong_answer",       "no_resources"};
  static_assert(names.size() == static_cast<size_t>(Result::no_resources) + 1);
  return names[static_cast<size_t>(result)];
}

const char* name_of(Status status) {
  static constexpr std::array names = {"unavailable", "loaded", "fallback", "found"};
  return names[static_cast<size_t>(status)];
}

void Report::add(std::string_view file, std::string_view found_by, const Rejection& outcome) {
  const bool is_known = std::ranges::any_of(attempts, [&](const Attempt& attempt) {
    return attempt.result == outcome.result && attempt.path == file;
  });
  if (is_known) return;
  attempts.push_back(
      {std::string(file), std::string(found_by), outcome.result, outcome.reason, outcome.fix});
}

bool Report::met_shortage() const {
  return std::ranges::count(attempts, Result::no_resources, &Attempt::result) > 0;
}

std::string summary(const Report& report) {
  if (report.status == Status::unavailable) return concat(report.title, ": unavailable");
  const char* verb = !report.usable                   ? "cannot use"
                     : report.status == Status::found ? "found"
                                                      : "using";
  std::string text = concat(report.title, ": ", verb, " ");
  text += report.provider;
  if (!report.version.empty()) text += concat(" ", report.version);
  if (!report.path.empty()) text += concat(" at ", report.path, " (", report.source, ")");
  return printable(text);
}

std::string explanation(const Report& report) {
  std::string text;
  const auto add_line = [&](const auto&... parts) { text += "\n  " + printable(concat(parts...)); };
  std::vector<std::string> details;
  for (auto [name, value] : report.details) {
    std::ranges::replace(name, '_', ' ');
    details.push_back(concat(name, ": ", value));
  }
  if (!details.empty()) add_line(join(details, ", "));
  for (const Attempt& attempt : report.attempts) {
    if (attempt.result == Result::selected) continue;
    add_line(attempt.path, " (", attempt.source, ")");
    add_line("  ", name_of(attempt.result), ": ", attempt.reason);
    if (!attempt.fix.empty()) add_line("  fix: ", attempt.fix);
  }
  for (const std::string& note : report.notes) add_line("note: ", note);
  return text;
}

}  // namespace latebind::detail::loader
