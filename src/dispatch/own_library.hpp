// An API that the application describes at run time, through latebind/library.h.
#pragma once

#include <deque>
#include <string>

#include "dispatch/api.hpp"
#include "latebind/library.h"

namespace latebind::detail::dispatch {

// Copies the description, which the caller may have built on its stack.
class OwnLibrary : loader::Catalog {
 public:
  // What is wrong with a description, if anything.
  static std::string flaw_in(const latebind_library& description);

  explicit OwnLibrary(const latebind_library& description);
  OwnLibrary(const OwnLibrary&) = delete;
  OwnLibrary& operator=(const OwnLibrary&) = delete;

  Api& api() { return api_; }

 private:
  class OwnBinding;

  static loader::Probed probe(const loader::SharedObject& object, const loader::Contents& contents,
                              const loader::Provider&, const Catalog& catalog);
  static std::unique_ptr<Binding> make_unserved(const Catalog& catalog);

  const std::string& keep(std::string text);

  std::deque<std::string> texts_;
  std::vector<std::string> names_;
  loader::Provider provider_;
  std::vector<Entry> failures_, slots_;
  Api api_;
};

}  // namespace latebind::detail::dispatch
