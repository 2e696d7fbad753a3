// What every doctest suite includes.
#pragma once

#include <doctest/doctest.h>
#include <latebind/latebind.hpp>
#include <ostream>
#include <string>

#include "support/sandbox.hpp"

#define CHECK_CONTAINS(text, part) \
  CHECK_MESSAGE(test::contains(text, part), std::string(text), "\nlacks: ", std::string(part))

namespace test {

// The attempt at `file`. Fails the case if there was none.
inline latebind::Attempt attempt_at(latebind::Api api, const std::string& file) {
  for (const latebind::Attempt& attempt : api.attempts()) {
    if (attempt.path == file) return attempt;
  }
  REQUIRE_MESSAGE(false, file, " was not tried:\n", std::string(api.report().text));
  return {};
}

inline std::string result_at(latebind::Api api, const std::string& file) {
  return attempt_at(api, file).result;
}

}  // namespace test

using namespace test;
