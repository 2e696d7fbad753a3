// An API that the application describes at run time, through latebind/library.h.
#pragma once

#include <deque>
#include <string>

#include "dispatch/api.hpp"
#include "latebind/library.h"

namespace latebind::detail::dispatch {

// Copies the description, which the caller may have built on its stack.
class OwnLibrary : loader::ApiSpec {
 public:
  // What is wrong with a description, if anything.
  static std::string find_description_error(const latebind_library& description);

  explicit OwnLibrary(const latebind_library& description);
  OwnLibrary(const OwnLibrary&) = delete;
  OwnLibrary& operator=(const OwnLibrary&) = delete;

  Api& api() { return *api_; }

  // The handler of every such library's first-call thunks.
  static Entry first_call(const Closure* closures, size_t thunk) noexcept
      LATEBIND_IN_ASSEMBLY(own_first_call);

 private:
  class OwnBinding;

  static loader::Probed probe(const loader::SharedObject& object, const loader::ElfInfo& elf,
                              const loader::Provider&, const ApiSpec& spec);
  static std::unique_ptr<Binding> make_unserved(const ApiSpec& spec);

  const std::string& keep(std::string text);
  FunctionNames keep_names(std::string_view list);
  void make_slots();

  std::deque<std::string> texts_;
  loader::Provider provider_;
  std::vector<Entry> failures_, slots_;
  std::unique_ptr<Api> api_;
};

}  // namespace latebind::detail::dispatch
