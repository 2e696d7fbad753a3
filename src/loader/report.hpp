// The record of one search. Log lines, error texts and `latebind doctor` are renderings of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace latebind::detail::loader {

enum class Result {
  selected,
  not_found,
  unreadable,
  not_elf,
  truncated,
  wrong_architecture,
  link_stub,
  self,
  missing_dependency,
  missing_symbol,
  too_old,
  wrong_abi,
  launcher_mismatch,
  no_driver,
  load_failed,
  other_provider,
  shadowed,
  bad_selection,
  over_limit,
  disabled,
  wrong_answer,
  no_resources,
};

// `found` is a provider that was inspected and not loaded.
enum class Status { unavailable, loaded, fallback, found };

const char* name_of(Result result);
const char* name_of(Status status);

struct Rejection {
  Result result;
  std::string reason;
  std::string fix{};
};

// A value or the reason for having none. The loader throws only when memory or descriptors run
// out: a host's debugger or sanitizer need not be ready for exceptions.
template <class Value>
class Expected {
 public:
  Expected(Value value) : state_(std::move(value)) {}
  Expected(Rejection rejection) : state_(std::move(rejection)) {}

  explicit operator bool() const { return state_.index() == 0; }
  Value& operator*() { return std::get<0>(state_); }
  Value* operator->() { return &**this; }
  Rejection& rejection() { return std::get<1>(state_); }

 private:
  std::variant<Value, Rejection> state_;
};

using Problem = std::optional<Rejection>;

struct Attempt {
  std::string path;
  std::string source;
  Result result;
  std::string reason;
  std::string fix;
};

struct Place {
  std::string path;
  std::string source;
};

struct Detail {
  std::string name;
  std::string value;
};

struct Report {
  std::string_view title;
  Status status = Status::unavailable;
  bool usable = false;
  std::string provider{};
  std::string version{};
  std::string path{};
  std::string source{};
  std::string selection{};
  std::string selection_source{};
  std::vector<Attempt> attempts{};
  std::vector<Place> places{};
  std::vector<std::string> notes{};
  std::vector<Detail> details{};
  // Something that the user would have preferred was passed over, or the provider has a hazard.
  bool deserves_warning = false;

  // Two items of a selection can meet the same file; its attempt is recorded once.
  void add(std::string_view file, std::string_view found_by, const Rejection& outcome);

  // Whether a candidate failed for want of something that the process may have later.
  [[nodiscard]] bool met_shortage() const;
};

// One line.
std::string summary(const Report& report);

// The details, the attempts that failed, and the notes: indented lines, each after a newline.
std::string explanation(const Report& report);

inline std::string full_text(const Report& report) { return summary(report) + explanation(report); }

}  // namespace latebind::detail::loader
