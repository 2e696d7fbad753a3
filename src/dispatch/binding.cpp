#include "dispatch/binding.hpp"

#include "loader/stubs.hpp"
#include "loader/text.hpp"

namespace latebind::detail::dispatch {

Binding::Binding(FunctionNames names, void* table)
    : names_(names), entries_(static_cast<Entry*>(table)), is_served_(names.size()) {}

bool Binding::serves(std::string_view function) const {
  const size_t index = names_.find(function);
  return index < names_.size() && is_served_[index];
}

void Binding::serve_natively(const loader::SharedObject& object, std::string_view prefix) {
  const latebind_stub* stub = loader::control_of(object);
  for (size_t index = 0; index < names_.size(); ++index) {
    if (serves(index) || (stub != nullptr && stub->offers(names_[index]) == 0)) continue;
    const std::string name = concat(prefix, names_[index]);
    if (const auto function = object.function<void()>(name.c_str())) serve(index, function);
  }
}

void Binding::serve(size_t index, Entry function) {
  entries_[index] = function;
  is_served_[index] = true;
}

static_assert(static_cast<int>(loader::Status::loaded) == LATEBIND_LOADED &&
              static_cast<int>(loader::Status::fallback) == LATEBIND_FALLBACK);

void Binding::set_report(loader::Report report) {
  report_ = std::move(report);
  summary_ = loader::summary(report_);
  text_ = summary_ + loader::explanation(report_);
  for (const loader::Attempt& attempt : report_.attempts) {
    attempts_.push_back({attempt.path.c_str(), attempt.source.c_str(), name_of(attempt.result),
                         attempt.reason.c_str(), attempt.fix.c_str()});
  }
  for (const latebind_attempt& attempt : attempts_) attempt_pointers_.push_back(&attempt);
  for (const auto& [name, value] : report_.details)
    details_.push_back({name.c_str(), value.c_str()});
  c_report_ = {.status = static_cast<latebind_status>(report_.status),
               .usable = report_.usable ? 1 : 0,
               .provider = report_.provider.c_str(),
               .version = report_.version.c_str(),
               .path = report_.path.c_str(),
               .source = report_.source.c_str(),
               .summary = summary_.c_str(),
               .text = text_.c_str(),
               .attempt_count = attempt_pointers_.size(),
               .attempts = attempt_pointers_.data(),
               .detail_count = details_.size(),
               .details = details_.data()};
}

}  // namespace latebind::detail::dispatch
