#include "apis/blas/adapters.hpp"

#include <memory>
#include <mutex>

namespace latebind::detail::blas {

extern const dispatch::ThunkBlock adapter_thunks LATEBIND_IN_ASSEMBLY(blas_adapters);

namespace {

// Never freed: a call may be in flight on any of them.
struct Adapters {
  Backend backend;
  Table table;
  const Adapters* previous;
};

constinit ForkSafeMutex mutex;
constinit dispatch::ThunkPool pool(adapter_thunks);
constinit const Adapters* newest = nullptr;

}  // namespace

const Table* adapters_for(const Backend& backend) {
  const std::lock_guard lock(mutex);
  for (const Adapters* known = newest; known != nullptr; known = known->previous) {
    if (known->backend == backend) return &known->table;
  }
  auto adapters = std::make_unique<Adapters>();
  adapters->backend = backend;
  adapters->previous = newest;
  auto* entries = reinterpret_cast<dispatch::Entry*>(&adapters->table);
  for (size_t index = 0; index < std::size(function_names); ++index) {
    entries[index] = pool.add(&adapters->backend, index);
    if (entries[index] == nullptr) return nullptr;
  }
  newest = adapters.release();
  return &newest->table;
}

}  // namespace latebind::detail::blas
