#include "dispatch/api.hpp"

#include <algorithm>

#include "dispatch/errors.hpp"
#include "dispatch/failure.hpp"
#include "loader/search.hpp"
#include "loader/text.hpp"
#include "loader/undisturbed.hpp"

namespace latebind::detail::dispatch {
namespace {

constexpr latebind_report no_memory_report = {
    LATEBIND_UNAVAILABLE, 0, "", "", "", "", no_memory, no_memory, 0, nullptr, 0, nullptr};

bool is_bound_to_provider(const Binding* binding) {
  return binding != nullptr && binding->report().status != loader::Status::unavailable;
}

std::string explain_refusal(std::string_view function, std::string_view first_version,
                            const loader::Report& report) {
  if (report.status == loader::Status::unavailable) {
    return concat(function, " cannot be called. ", loader::full_text(report));
  }
  const std::string found = printable(concat(report.provider, report.version.empty() ? "" : " ",
                                             report.version, " at ", report.path));
  if (report.status == loader::Status::fallback) {
    return concat("the built-in ", report.title, " lacks ", function, ". Install a real ",
                  report.title, ", or avoid the function.");
  }
  if (is_older(report.version, first_version)) {
    return concat(function, " needs ", report.title, " ", first_version, " or later, but this is ",
                  found, ". Install a newer one, or avoid the function.");
  }
  return concat(function, " is missing from ", found, ". Choose another ", report.title,
                ", or avoid the function.");
}

}  // namespace

bool Api::has_provider() const { return is_bound_to_provider(binding_.load()); }

bool Api::is_up_to_date(const Binding* binding) const {
  return is_bound_to_provider(binding) || (binding && binding->settings_ == settings_.get());
}

std::unique_ptr<Binding> Api::search(const loader::Settings& settings) const {
  auto [report, object, accepted] = loader::search(catalog(), settings);
  object.keep_forever();
  auto binding = accepted ? std::unique_ptr<Binding>(static_cast<Binding*>(accepted.release()))
                          : definition_.make_unserved(catalog());
  binding->view_.assign(std::move(report));
  return binding;
}

// Each thread that finds no binding searches for itself, and the first to finish publishes. Waiting
// for another thread instead would deadlock whenever this one is inside a library's constructor.
const Binding* Api::bind() noexcept {
  const Binding* seen = binding_.load();
  if (is_up_to_date(seen)) return seen;
  const Undisturbed undisturbed;
  try {
    const loader::Settings* settings = settings_.get();
    auto own = search(settings != nullptr ? *settings : loader::Settings{});
    own->settings_ = settings;
    do {
      if (is_up_to_date(seen)) return seen;
      own->previous_ = seen;
    } while (!binding_.replace(seen, own.get()));
    log(Level::info, own->c_report().text);
    return own.release();
  } catch (const std::exception&) {
    return nullptr;
  }
}

const Binding* Api::use() noexcept {
  const Binding* binding = bind();
  if (binding == nullptr || binding->is_in_use_ || binding->is_in_use_.exchange(true)) {
    return binding;
  }
  // With no provider the slots keep coming here, so that new settings can still take effect.
  if (is_bound_to_provider(binding)) fill_slots();
  const Undisturbed undisturbed;
  warn_of_bad_log_setting();
  if (binding->report().usable && binding->report().deserves_warning) {
    log(Level::warn, binding->c_report().text);
  }
  return binding;
}

Entry Api::entry_for_call(size_t index) noexcept {
  const Binding* binding = use();
  return binding != nullptr ? binding->entries()[index] : nullptr;
}

// Another thread may switch meanwhile, so whoever writes last looks again.
void Api::fill_slots() const {
  auto* slots = static_cast<Entry*>(definition_.slots);
  for (const Binding* written = nullptr; slots != nullptr && written != binding_.load();) {
    written = binding_.load();
    for (size_t index = 0; index < names().size(); ++index) {
      __atomic_store_n(&slots[index], written->entries()[index], __ATOMIC_RELEASE);
    }
    // A read-modify-write, so that these stores come before the next look.
    fills_.fetch_add(1);
  }
}

loader::Checked<const Binding*> Api::open(std::string_view selection) {
  if (const auto* kept = kept_.get()) {
    for (const auto& [known, binding] : *kept) {
      if (known == selection && !known.empty()) return binding;
    }
  }
  const Undisturbed undisturbed;
  loader::Settings settings = settings_.get() != nullptr ? *settings_.get() : loader::Settings{};
  settings.exact_selection = selection;
  auto binding = search(settings);
  if (!binding->report().usable)
    return loader::Rejection{loader::Result::not_found, binding->c_report().text};
  kept_.update([&](auto& kept) { kept.emplace_back(selection, binding.get()); });
  return binding.release();
}

void Api::switch_to(const Binding& binding) {
  const Binding* old = binding_.load();
  while (!binding_.replace(old, &binding)) {
  }
  fill_slots();
  use();
  if (old != nullptr &&
      std::ranges::count(*kept_.get(), old, [](auto& entry) { return entry.second; }) == 0) {
    kept_.update([&](auto& kept) { kept.emplace_back("", old); });
  }
}

const latebind_report& Api::report() noexcept {
  const Binding* binding = bind();
  return binding != nullptr ? binding->c_report() : no_memory_report;
}

const char* Api::refuse(size_t index, Level level, std::string_view first_version,
                        std::string_view preface) noexcept {
  const char* text = word_refusal(index, level, first_version, preface);
  lasting_error(LATEBIND_ERROR_UNAVAILABLE, text);
  return text;
}

void Api::fail(size_t index, std::string_view preface) noexcept {
  dispatch::fail({catalog().name.data(), names()[index], refuse(index, Level::debug, {}, preface)});
}

const char* Api::word_refusal(size_t index, Level level, std::string_view first_version,
                              std::string_view preface) noexcept {
  const Binding* binding = bind();
  if (binding == nullptr) return no_memory;
  const std::string* known = binding->refusals_[index].load();
  if (known != nullptr) return known->c_str();
  try {
    auto text = std::make_unique<std::string>(
        concat(preface, explain_refusal(names()[index], first_version, binding->report())));
    if (!binding->refusals_[index].replace(known, text.get())) return known->c_str();
    log(level, *text);
    return text.release()->c_str();
  } catch (const std::exception&) {
    return no_memory;
  }
}

}  // namespace latebind::detail::dispatch
