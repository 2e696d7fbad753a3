// With no provider, every call goes to the failure handler.
#include "apis/blas/api.hpp"

namespace latebind::detail::blas {

std::unique_ptr<dispatch::Binding> make_unserved(const loader::ApiSpec&) {
  return std::make_unique<Binding>();
}

void fail_call(size_t index, dispatch::Frame&) { api.fail(index); }

}  // namespace latebind::detail::blas
