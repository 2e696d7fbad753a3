// The functions of blas_table.h that only BLAS has.
#include "apis/blas/api.hpp"
#include "dispatch/errors.hpp"

using namespace latebind::detail;
using blas::api;

namespace {

const blas::Threads* threads() {
  const dispatch::Binding* binding = api.use();
  if (binding == nullptr || !binding->report().usable) return nullptr;
  return &static_cast<const blas::Binding*>(binding)->threads;
}

latebind_error open(const char* selection, const auto& use) noexcept {
  return dispatch::catching_exceptions([&] {
    if (selection == nullptr) return dispatch::bad_argument("the selection is null");
    auto binding = api.open(selection);
    if (!binding)
      return dispatch::set_error(LATEBIND_ERROR_UNAVAILABLE, binding.rejection().reason);
    use(**binding);
    return LATEBIND_OK;
  });
}

}  // namespace

int latebind_blas_get_threads() { return threads() != nullptr ? threads()->get() : 0; }

latebind_error latebind_blas_set_threads(int count) {
  if (count < 1) return dispatch::set_error(LATEBIND_ERROR_BAD_ARGUMENT, "the count is below 1");
  if (threads() == nullptr) return latebind_load(&api);
  threads()->set(count);
  return LATEBIND_OK;
}

latebind_error latebind_blas_open(const char* selection, const latebind_blas_table** table,
                                  const latebind_report** report) {
  return open(selection, [&](const dispatch::Binding& binding) {
    if (table != nullptr) *table = &static_cast<const blas::Binding&>(binding).table;
    if (report != nullptr) *report = &binding.c_report();
  });
}

latebind_error latebind_blas_switch(const char* selection) {
  return open(selection, [](const dispatch::Binding& binding) { api.switch_to(binding); });
}
