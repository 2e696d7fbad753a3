#include "apis/blas/adapters.hpp"

#include <mutex>

namespace latebind::detail::blas {

extern const dispatch::ThunkBlock adapter_thunks LATEBIND_IN_ASSEMBLY(blas_adapters);

namespace {

// Never freed: a call may be in flight on any of them.
struct Adapters {
  std::unique_ptr<Backend> backend;
  dispatch::Entry first;
  const Adapters* previous;
};

constinit ForkSafeMutex mutex;
constinit dispatch::ThunkPool pool(adapter_thunks);
constinit const Adapters* newest = nullptr;

const Adapters* adapters_for(std::unique_ptr<Backend> backend) {
  const std::lock_guard lock(mutex);
  for (const Adapters* known = newest; known != nullptr; known = known->previous) {
    if (*known->backend == *backend) return known;
  }
  const auto first = pool.add(backend.get(), 0, std::size(function_names));
  if (first == nullptr) return nullptr;
  return newest = new Adapters{std::move(backend), first, newest};
}

}  // namespace

const Backend* fill_with_adapters(Table& table, std::unique_ptr<Backend> backend) {
  const Adapters* adapters = adapters_for(std::move(backend));
  if (adapters == nullptr) return nullptr;
  auto* entries = reinterpret_cast<dispatch::Entry*>(&table);
  for (size_t index = 0; index < std::size(function_names); ++index)
    entries[index] = dispatch::thunk_after(adapters->first, index);
  return adapters->backend.get();
}

}  // namespace latebind::detail::blas
