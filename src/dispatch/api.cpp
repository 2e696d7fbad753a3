#include "dispatch/api.hpp"

#include <mutex>

#include "dispatch/errors.hpp"
#include "dispatch/stack.hpp"
#include "loader/cancellation_guard.hpp"
#include "loader/fork_guard.hpp"
#include "loader/search.hpp"
#include "loader/text.hpp"

namespace latebind::detail::dispatch {
namespace {

constexpr latebind_report no_memory_report = {
    LATEBIND_UNAVAILABLE, 0, "", "", "", "", no_memory, no_memory, 0, nullptr, 0, nullptr};

bool is_bound_to_provider(const Binding* binding) {
  return binding != nullptr && binding->report().status != loader::Status::unavailable;
}

bool serves_calls(const Binding* binding) {
  return is_bound_to_provider(binding) && !binding->is_preview;
}

std::string explain_refusal(std::string_view function, std::string_view first_version,
                            const Binding& binding) {
  const loader::Report& report = binding.report();
  if (report.status == loader::Status::unavailable) {
    return concat(function, " cannot be called. ", loader::full_text(report));
  }
  if (binding.serves(function)) {
    return concat(function, " was called before ", report.title,
                  " had been found with the new settings. Call it again.");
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

// While one lives, the settings cannot change.
class Api::SettingsInUse {
 public:
  explicit SettingsInUse(Api& api) {
    const std::lock_guard lock(api.settings_mutex_);
    entry_ = api.searching_threads_.add(ForkGuard::this_thread());
  }
  SettingsInUse(const SettingsInUse&) = delete;
  SettingsInUse& operator=(const SettingsInUse&) = delete;
  ~SettingsInUse() { ThreadSet::remove(entry_); }

 private:
  ThreadSet::Entry* entry_;
};

Api::Configured Api::configure(const std::function<void(loader::Settings&)>& change) {
  using namespace std::chrono_literals;
  // The tries run out if the search is this thread's own, or if others keep starting.
  for (int tries = 0; tries < 100; ++tries) {
    {
      const std::lock_guard lock(settings_mutex_);
      const bool is_searching = !searching_threads_.is_empty();
      if (is_bound_to_provider(binding_.load())) return Configured::too_late;
      if (!is_searching) {
        settings_.update(change);
        return Configured::yes;
      }
    }
    if (!searching_threads_.wait_for_others({.total = 5s, .when_blocked = 200ms})) break;
  }
  return Configured::during_search;
}

bool Api::is_up_to_date(const Binding* binding, Purpose purpose) const {
  if (serves_calls(binding)) return true;
  if (binding == nullptr || binding->report().met_shortage()) return false;
  if (is_bound_to_provider(binding)) return purpose == Purpose::question;
  return binding->settings_ == settings_.get();
}

std::unique_ptr<Binding> Api::search(const loader::Settings& settings) const {
  loader::Outcome outcome{};
  with_enough_stack([&] { outcome = loader::search(spec(), settings); });
  auto& [report, object, accepted] = outcome;
  object.keep_forever();
  auto binding = accepted ? std::unique_ptr<Binding>(static_cast<Binding*>(accepted.release()))
                          : definition_.make_unserved(spec());
  binding->set_report(std::move(report));
  return binding;
}

// Each thread that finds no binding searches for itself, and the first to finish publishes. Waiting
// for another thread instead would deadlock whenever this one is inside a library's constructor.
const Binding* Api::bind(Purpose purpose) noexcept {
  const Binding* known = binding_.load();
  if (is_up_to_date(known, purpose)) return known;
  const CancellationGuard no_cancellation;
  try {
    const SettingsInUse in_use(*this);
    const loader::Settings* given = settings_.get();
    loader::Settings settings = given != nullptr ? *given : loader::Settings{};
    settings.is_question = purpose == Purpose::question;
    if (is_bound_to_provider(known) && !known->report().met_shortage()) {
      settings.preview = &known->report();
    }
    auto binding = search(settings);
    binding->settings_ = given;
    // Until a call needs it, the next in line does not displace a provider that may yet load.
    binding->is_preview |= settings.is_question && binding->report().met_shortage();
    return publish(std::move(binding), purpose);
  } catch (const std::exception&) {
    return nullptr;
  }
}

const Binding* Api::publish(std::unique_ptr<Binding> binding, Purpose purpose) {
  const Binding* seen = binding_.load();
  do {
    if (is_up_to_date(seen, purpose)) return seen;
    // Bindings are never freed, and a shortage may outlast any number of searches.
    const bool is_repeat = seen != nullptr && binding->report().met_shortage() &&
                           !serves_calls(binding.get()) &&
                           std::string_view(seen->c_report().text) == binding->c_report().text;
    if (is_repeat) return seen;
    binding->previous_ = seen;
  } while (!binding_.replace(seen, binding.get()));
  log(Level::info, binding->c_report().text);
  return binding.release();
}

const Binding* Api::use() noexcept {
  const Binding* binding = bind(Purpose::call);
  if (binding == nullptr || binding->is_in_use_ || binding->is_in_use_.exchange(true)) {
    return binding;
  }
  // With no provider the slots keep coming here, so that new settings can still take effect.
  if (serves_calls(binding)) fill_slots();
  const CancellationGuard no_cancellation;
  warn_of_bad_log_setting();
  if (binding->report().usable && binding->report().deserves_warning) {
    log(Level::warn, binding->c_report().text);
  }
  return binding;
}

const void* Api::table() noexcept {
  const Binding* binding = use();
  return serves_calls(binding) && tracing_entries() == nullptr ? binding->entries()
                                                               : definition_.slots;
}

const Entry* Api::tracing_entries() noexcept try {
  if (definition_.start_tracing != nullptr && !is_tracing_settled_) {
    const Entry* none = nullptr;
    tracing_entries_.replace(none, definition_.start_tracing(*this));
    is_tracing_settled_ = true;
  }
  return tracing_entries_.load();
} catch (const std::bad_alloc&) {
  return nullptr;
}

Entry Api::provider_entry(size_t index) noexcept {
  // Each traced call comes here.
  const Binding* binding = binding_.load();
  if (!serves_calls(binding) || !binding->is_in_use_) binding = use();
  return binding != nullptr ? binding->entries()[index] : (*definition_.failing_calls)[index];
}

Entry Api::tracing_entry(size_t index) noexcept {
  const Entry* thunks = tracing_entries();
  return thunks != nullptr ? thunks[index] : nullptr;
}

Entry Api::first_call(size_t index) noexcept {
  const Entry thunk = tracing_entry(index);
  return thunk != nullptr ? thunk : provider_entry(index);
}

void Api::failing_call(size_t index, Frame& frame) const {
  frame.return_no_answer();
  definition_.fail_call(index, frame);
}

// Another thread may switch meanwhile, so whoever writes last looks again.
void Api::fill_slots() {
  const Entry* const thunks = tracing_entries();
  auto* slots = static_cast<Entry*>(definition_.slots);
  for (const Binding* written = nullptr; written != binding_.load();) {
    written = binding_.load();
    for (size_t index = 0; index < names().size(); ++index) {
      const bool is_traced = thunks != nullptr && thunks[index] != nullptr;
      __atomic_store_n(&slots[index], (is_traced ? thunks : written->entries())[index],
                       __ATOMIC_RELEASE);
    }
    // A read-modify-write, so that these stores come before the next look.
    fills_.fetch_add(1);
  }
}

const latebind_report& Api::report() noexcept {
  const Binding* binding = bind();
  return binding != nullptr ? binding->c_report() : no_memory_report;
}

const char* Api::refuse(size_t index, Level level, std::string_view first_version,
                        std::string_view preface) noexcept {
  const char* text = refusal_text(index, level, first_version, preface);
  set_static_error(LATEBIND_ERROR_UNAVAILABLE, text);
  return text;
}

void Api::fail(size_t index, std::string_view preface) noexcept {
  dispatch::fail({spec().name.data(), names()[index], refuse(index, Level::debug, {}, preface)});
}

const char* Api::refusal_text(size_t index, Level level, std::string_view first_version,
                              std::string_view preface) noexcept {
  const Binding* binding = bind();
  if (binding == nullptr) return no_memory;
  try {
    for (const Binding::Refusal* newest = binding->refusals_.load();;) {
      for (const auto* known = newest; known != nullptr; known = known->previous) {
        if (known->index == index) return known->text.c_str();
      }
      auto made = std::make_unique<Binding::Refusal>(Binding::Refusal{
          index, concat(preface, explain_refusal(names()[index], first_version, *binding)),
          newest});
      if (!binding->refusals_.replace(newest, made.get())) continue;
      log(level, made->text);
      return made.release()->text.c_str();
    }
  } catch (const std::exception&) {
    return no_memory;
  }
}

}  // namespace latebind::detail::dispatch
