// The result of a search in the form that calls need: a full table, and the report behind it.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "dispatch/functions.hpp"
#include "dispatch/thunks.hpp"
#include "latebind/latebind.h"
#include "loader/api_spec.hpp"
#include "loader/atomic_ptr.hpp"

namespace latebind::detail::dispatch {

// Filled by one thread. Once published, it does not change and is never freed.
class Binding : public loader::Accepted {
 public:
  [[nodiscard]] bool serves(std::string_view function) const final;
  [[nodiscard]] bool serves(size_t index) const { return is_served_[index]; }
  [[nodiscard]] const Entry* entries() const { return entries_; }
  [[nodiscard]] const loader::Report& report() const { return report_; }
  [[nodiscard]] const latebind_report& c_report() const { return c_report_; }

  // Points each member that is still unserved at the provider's function of that name, if any.
  void serve_natively(const loader::SharedObject& object, std::string_view prefix = {});
  void serve(size_t index, Entry function);

  // The one change that a published table allows.
  void redirect(size_t index, Entry function) const {
    __atomic_store_n(&entries_[index], function, __ATOMIC_RELEASE);
  }

 protected:
  Binding(FunctionNames names, void* table);

 private:
  friend class Api;

  // Why one function is not served.
  struct Refusal {
    size_t index;
    std::string text;
    const Refusal* previous;
  };

  void set_report(loader::Report report);

  FunctionNames names_;
  Entry* entries_;
  std::vector<bool> is_served_;

  const loader::Settings* settings_ = nullptr;
  const Binding* previous_ = nullptr;  // Keeps a replaced binding reachable, for leak checkers.
  mutable std::atomic<bool> is_in_use_ = false;
  mutable AtomicPtr<Refusal> refusals_;

  // The report, and the C structures that point into it.
  loader::Report report_;
  std::string summary_, text_;
  std::vector<latebind_attempt> attempts_;
  std::vector<const latebind_attempt*> attempt_pointers_;
  std::vector<latebind_detail> details_;
  latebind_report c_report_{};
};

template <class Table>
class TableBinding : public Binding {
 public:
  // Members that nothing comes to serve stay failing calls.
  TableBinding(FunctionNames names, const ThunkBlock& failing_calls) : Binding(names, &table) {
    auto* all = reinterpret_cast<Entry*>(&table);
    for (size_t index = 0; index < names.size(); ++index) all[index] = failing_calls[index];
  }

  using Binding::serve;
  using Binding::serves;

  // `member` is a member of `table`.
  template <class Function>
  void serve(Function*& member, std::type_identity_t<Function>* function) {
    serve(position_of(member), reinterpret_cast<Entry>(function));
  }

  template <class Result, class... Arguments>
  [[nodiscard]] bool serves(Result (*const& member)(Arguments...)) const {
    return serves(position_of(member));
  }

  // Serves the members that are not null in `functions`.
  void serve_all(const Table& functions) {
    const std::span all(reinterpret_cast<const Entry*>(&functions), sizeof(Table) / sizeof(Entry));
    for (size_t index = 0; index < all.size(); ++index) {
      if (all[index] != nullptr) serve(index, all[index]);
    }
  }

  Table table;

 private:
  [[nodiscard]] size_t position_of(const auto& member) const {
    return reinterpret_cast<const Entry*>(&member) - entries();
  }
};

}  // namespace latebind::detail::dispatch
