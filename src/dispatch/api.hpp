// One API's state: its settings, its binding, and the slots that its entry points jump through.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "dispatch/binding.hpp"
#include "loader/fork_safe_mutex.hpp"
#include "loader/log.hpp"
#include "loader/published.hpp"

struct latebind_api {};

namespace latebind::detail::dispatch {

enum class Purpose { question, call };

// Constant-initialised and never destroyed, so it works at any point of a process's life. It holds
// no lock while it searches.
class Api : public latebind_api {
 public:
  struct Definition {
    const loader::Catalog& catalog;
    FunctionNames names;
    // The table that follows the provider; null if the API hands out none.
    void* slots;
    // The binding for when there is no provider.
    std::unique_ptr<Binding> (*make_unserved)(const loader::Catalog&);
    // If the slots do not start as FirstCall functions, even a question has to fill them.
    bool has_first_calls = true;
  };

  constexpr explicit Api(const Definition& definition) : definition_(definition) {}

  [[nodiscard]] const loader::Catalog& catalog() const { return definition_.catalog; }
  [[nodiscard]] FunctionNames names() const { return definition_.names; }

  // Searches, unless that is done, and warns of nothing. Null, for now, if memory or files ran out.
  const Binding* bind(Purpose purpose = Purpose::question) noexcept;

  // Binds for calls: gives the report's warning, once, and points the slots at the provider.
  const Binding* use() noexcept;

  // Null if use() is.
  Entry entry_for_call(size_t index) noexcept;

  // For adapters, which are reached only through a published binding.
  [[nodiscard]] const Binding& current() const { return *binding_.load_quietly(); }

  const latebind_report& report() noexcept;

  // With no provider it is the slots, which follow the first search that finds one.
  template <class Table>
  const Table* table() noexcept {
    const Binding* binding = use();
    return static_cast<const Table*>(serves_calls(binding) ? binding->entries()
                                                           : definition_.slots);
  }

  // Why a call cannot be served. It is logged the first time, and becomes the thread's last error.
  // `first_version` is that of the function.
  const char* refuse(size_t index, Level level, std::string_view first_version = {},
                     std::string_view preface = {}) noexcept;

  // Refuses a call that has no error code to return. Returns only if the failure handler does.
  void fail(size_t index, std::string_view preface = {}) noexcept;

  // A usable binding for exactly this selection, beside the current one. The rejection's reason is
  // the report.
  loader::Checked<const Binding*> open(std::string_view selection);

  // Calls in flight finish on the old binding, which stays valid.
  void switch_to(const Binding& binding);

  // Waits for the searches that are under way, since they may find a provider without it.
  enum class Configured { yes, too_late, during_search };
  Configured configure(const std::function<void(loader::Settings&)>& change);

 private:
  class SettingsInUse;

  static bool serves_calls(const Binding* binding);
  [[nodiscard]] bool is_up_to_date(const Binding* binding, Purpose purpose) const;
  const Binding* publish(std::unique_ptr<Binding> binding, Purpose purpose);
  [[nodiscard]] std::unique_ptr<Binding> search(const loader::Settings& settings) const;
  void fill_slots() const;
  const char* word_refusal(size_t index, Level level, std::string_view first_version,
                           std::string_view preface) noexcept;

  Definition definition_;
  Handover<Binding> binding_;
  mutable std::atomic<size_t> fills_ = 0;
  Published<loader::Settings> settings_;
  // Orders each change of the settings before a search or after it.
  ForkSafeMutex settings_mutex_;
  ThreadSet searching_threads_;
  // Every binding that was opened, under its selection, or switched away from.
  Published<std::vector<std::pair<std::string, const Binding*>>> kept_;
};

// The behaviour of every slot until the API is bound to a provider.
template <Api& api, class Unserved>
struct FirstCall {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments... arguments) {
    using Function = Result (*)(Arguments...);
    const auto bound = reinterpret_cast<Function>(api.entry_for_call(index));
    const Function unserved = Unserved::template call<index, Result>;
    return (bound != nullptr ? bound : unserved)(arguments...);
  }
};

}  // namespace latebind::detail::dispatch
