#include "dispatch/binding.hpp"

#include "loader/stubs.hpp"
#include "loader/text.hpp"

namespace latebind::detail::dispatch {

Binding::Binding(FunctionNames names, void* table)
    : names_(names),
      entries_(static_cast<Entry*>(table)),
      is_served_(names.size()),
      refusals_(names.size()) {}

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

}  // namespace latebind::detail::dispatch
