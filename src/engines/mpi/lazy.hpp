#pragma once

namespace latebind::detail::mpi::builtin {

// A global that is made at its first use, under its user's lock. Unlike a function's static
// variable, it has no guard that a forked child could inherit locked. It is never destroyed, so
// that static destructors can call MPI.
template <class Value>
class Lazy {
 public:
  Value& operator*() { return *(value_ != nullptr ? value_ : value_ = new Value); }
  Value* operator->() { return &**this; }

 private:
  Value* value_ = nullptr;
};

}  // namespace latebind::detail::mpi::builtin
