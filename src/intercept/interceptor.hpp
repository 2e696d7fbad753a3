// Runs code before and after each call of a library, whatever the function's signature. The trace,
// the rules and the stubs all rest on it. A thunk leads to the trampoline `latebind_intercept`:
//
//   Route handler(context, index, Frame&)   which calls Interceptor::enter
//   the function, on the caller's own stack arguments
//   Interceptor::leave
#pragma once

#include "dispatch/thunks.hpp"
#include "intercept/rules.hpp"
#include "loader/atomic_ptr.hpp"

namespace latebind::detail::intercept {

// At least a second, so that a time has neither a sign nor a leading zero.
int64_t nanoseconds_since_1970();

// None is ever destroyed.
class Interceptor {
 public:
  struct Route {
    // Null if the call is over, with its result in the frame.
    dispatch::Entry function;
    // Null if the function is to return straight to the caller.
    Call* call;
  };

  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;

  // An error handler of the program's may throw.
  Route enter(size_t index, dispatch::Frame& frame, dispatch::Entry function);

  // Gives the integer that the caller gets.
  static int64_t leave(Call* call, int64_t result) noexcept LATEBIND_IN_ASSEMBLY(leave_call);

  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }
  RuleBook rules;

 protected:
  Interceptor(Vocabulary vocabulary, Signatures signatures, std::string_view agent);
  ~Interceptor() = default;

  virtual void describe(Function&) {}
  // Before the rules apply.
  virtual void begin(Call& call) = 0;
  // Fails the call in the API's way. Returns whether the function is to run all the same.
  virtual bool fail(Call& call) = 0;
  // It may change the call's code.
  virtual void end(Call& call) = 0;

 private:
  const Function& function_at(size_t index);

  Vocabulary vocabulary_;
  Signatures signatures_;
  std::string_view agent_;
  std::vector<AtomicPtr<Function>> functions_;
};

}  // namespace latebind::detail::intercept
