// Calls that nothing serves: Fortran's go to the failure handler, and LAPACKE's return an error.
#include "apis/lapack/api.hpp"

namespace latebind::detail::lapack {
namespace {

// Which argument of each function is `info`, counting from 1. It is 0 where there is none.
constexpr uint8_t info_positions[] = {
#include "latebind/generated/lapack_info_positions.inc"
};

template <class Complex, class Real>
Complex make_complex(Real real, Real imaginary) {
  return {real, imaginary};
}

}  // namespace

Binding::Binding() : TableBinding(function_names, failing_calls) {
  serve(table.lapack_make_complex_float, make_complex);
  serve(table.lapack_make_complex_double, make_complex);
}

std::unique_ptr<dispatch::Binding> make_unserved(const loader::ApiSpec&) {
  return std::make_unique<Binding>();
}

void fail_call(size_t index, dispatch::Frame& frame) {
  const bool is_fortran = std::string_view(function_names[index]).ends_with('_');
  if (!is_fortran && results[index] != dispatch::Returns::nothing) {
    const auto* binding = static_cast<const Binding*>(api.bind());
    // It warns, since callers such as Eigen drop LAPACKE's result.
    api.refuse(index, Level::warn, {},
               binding != nullptr ? binding->lapacke_absence : std::string_view{});
    return frame.return_integer(LATEBIND_LAPACK_NOT_SERVED);
  }
  api.fail(index);
  int* info = info_positions[index] != 0 ? frame.integer<int*>(info_positions[index] - 1) : nullptr;
  if (info != nullptr) *info = LATEBIND_LAPACK_NOT_SERVED;
}

}  // namespace latebind::detail::lapack
