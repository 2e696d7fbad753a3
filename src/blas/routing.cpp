// Chooses who computes a call.
#include "blas/backend.hpp"
#include "blas/builtin/builtin.hpp"
#include "blas/column_major.hpp"
#include "blas/compositions.hpp"
#include "blas/validation.hpp"

namespace latebind::detail::blas {

namespace {

// Whether each argument fits 32 bits but an offset into an array may not.
bool has_only_wide_offsets(const Call& call) {
  const Index size = std::max({call.m, call.n, call.k});
  const bool is_packed = call.uplo != 0 && !call.routine->has(offsetof(Call, lda));
  const Index least = std::min(call.incx, call.incy);
  if (size <= 1 || size > INT32_MAX || least < INT32_MIN) return false;
  const Index step =
      std::max({call.incx, call.incy, -least, call.lda, call.ldb, call.ldc, is_packed ? size : 0});
  return step <= INT32_MAX && size * step > INT32_MAX;
}

}  // namespace

Value run(const Backend& backend, const Call& call) {
  const size_t routine = call.routine - routines;
  const Call view = to_column_major(call);
  const bool is_wide = call.bits == 64;
  for (const Symbols* symbols :
       {is_wide ? &backend.wide : &backend.narrow, is_wide ? &backend.narrow : &backend.wide}) {
    // A grouped batch has arrays of integers, which stay as the caller made them.
    if (call.routine->operation == Operation::gemm_batch && symbols->convention.bits != call.bits) {
      continue;
    }
    if (is_wide && symbols == &backend.narrow && !backend.has_wide_offsets &&
        has_only_wide_offsets(call)) {
      continue;
    }
    if (void* function = symbols->cblas[routine]) {
      // Reference cblas_cgemv hangs on an empty matrix, and ATLAS's sdsdot drops its addend.
      if (is_empty(call)) return builtin::compute(*backend.kernels, view);
      return call_cblas(function, symbols->convention, call);
    }
    void* function = symbols->fortran[routine];
    if (function != nullptr && view.layout == CblasColMajor && !view.is_conjugated) {
      return call_fortran(function, symbols->convention, view);
    }
  }
  if (!validate(call) || compose_from_gemm(backend, call)) return {};
  return builtin::compute(*backend.kernels, view);
}

}  // namespace latebind::detail::blas
