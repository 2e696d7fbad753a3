#include "apis/blas/probes.hpp"

#include "apis/blas/hazards.hpp"
#include "loader/text.hpp"

namespace latebind::detail::blas {
namespace {

using Caller = Value (*)(void*, const Convention&, const Call&);

consteval size_t index_of(std::string_view name) {
  size_t index = 0;
  while (routines[index].name != name) ++index;
  return index;
}

constexpr size_t ddot = index_of("ddot");
constexpr size_t dgemm = index_of("dgemm");

// The first routine of one interface that is wrong; null if none is.
const char* find_wrong(std::span<void* const> functions, const Convention& convention,
                       Caller caller) {
  std::array<double, 4> a{1, 2, 3, 4};
  std::array<double, 4> b{5, 6, 7, 8};
  std::array<double, 4> c{1, 1, 1, 1};
  Call call;
  call.m = call.n = call.k = call.lda = call.ldb = call.ldc = 2;
  call.incx = call.incy = 1;
  call.alpha = call.beta = 1;
  call.x = call.a = a.data();
  call.y = call.b = b.data();
  call.c = c.data();
  const auto compute = [&](size_t routine) {
    call.routine = &routines[routine];
    return caller(functions[routine], convention, call).number;
  };
  if (functions[dgemm] == nullptr) return nullptr;
  if (compute(ddot) != 17.0) return routines[ddot].name;
  compute(dgemm);
  return c == std::array<double, 4>{24, 35, 32, 47} ? nullptr : routines[dgemm].name;
}

}  // namespace

loader::Problem find_wrong_answer(const Symbols& symbols) {
  if (const char* name = find_wrong(symbols.fortran, symbols.convention, call_fortran)) {
    return wrong_answer(concat(name, "_"));
  }
  if (const char* name = find_wrong(symbols.cblas, symbols.convention, call_cblas)) {
    return wrong_answer(concat("cblas_", name));
  }
  return std::nullopt;
}

}  // namespace latebind::detail::blas
