// Judges one candidate.
#pragma once

#include <memory>

#include "loader/api_spec.hpp"
#include "loader/host.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

struct Loaded {
  // Empty for a provider that was only inspected, or is built in.
  SharedObject object;
  const Provider* provider;
  std::unique_ptr<Accepted> accepted;
};

struct Requirements {
  const ApiSpec& spec;
  const Settings& settings;
  // Null if any will do.
  const Provider* provider;
  bool is_dry_run = false;
};

// A candidate that is rejected after loading is closed again.
Expected<Loaded> try_candidate(const Candidate& candidate, const Requirements& requirements,
                               Host& host);

}  // namespace latebind::detail::loader
