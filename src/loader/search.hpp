// The loader's entry: from a selection to a provider and a report.
#pragma once

#include <memory>
#include <vector>

#include "loader/api_spec.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::loader {

struct Outcome {
  Report report;
  // Closes the provider, unless the caller keeps it.
  SharedObject object;
  // Null if the API is unavailable.
  std::unique_ptr<Accepted> accepted;
};

// Never waits for long, so that a constructor running under the dynamic linker's lock may call in.
// Threads that search at once reach the same library.
Outcome search(const ApiSpec& spec, const Settings& settings);

// Every file that the selection or `auto` leads to. Loads none of them.
std::vector<Candidate> list_candidates(const ApiSpec& spec);

}  // namespace latebind::detail::loader
