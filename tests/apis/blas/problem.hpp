// A random, valid call of any BLAS routine, with the arrays that it works on.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "apis/blas/backend.hpp"

namespace test {

namespace blas = latebind::detail::blas;

class BlasProblem {
 public:
  // Equal arguments give equal problems. No size exceeds `max_size`.
  BlasProblem(const blas::Routine& routine, unsigned seed, int max_size, bool is_column_major);
  BlasProblem(const BlasProblem&) = delete;

  [[nodiscard]] blas::Number get(const void* array, blas::Index index) const;
  void put(void* array, blas::Index index, blas::Number number) const;

  // The first difference in the value or in any array, padding included; empty if there is none.
  [[nodiscard]] std::string differs_from(const BlasProblem& expected) const;

  blas::Call call;
  blas::Value value;

 private:
  std::array<std::vector<char>, 5> arrays_;
};

}  // namespace test
