// The way into the built-in MPI. Its functions take checked parameters, run under one lock, and
// throw a Failure, which goes to an error handler.
#pragma once

#include <mutex>

#include "engines/mpi/arguments.hpp"
#include "engines/mpi/table.hpp"
#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::mpi::builtin {

extern ForkSafeMutex mutex;

// Every call back into the program goes through this, since it may call MPI.
auto unlocked(const auto& call) {
  struct Pause {
    Pause() { mutex.unlock(); }
    ~Pause() { mutex.lock(); }
  } const pause;
  return call();
}

// Fails outside MPI_Init and MPI_Finalize, unless the standard allows the function there.
void require_running(std::string_view function);
bool are_threads_concurrent();

// Returns the failure's code, if the handler returns.
int raise(std::string_view function, MPI_Comm comm, Failure failure);

inline MPI_Comm comm_among() { return MPI_COMM_SELF; }
MPI_Comm comm_among(MPI_Comm comm, auto...) { return comm; }
template <class Other>
requires(!std::is_same_v<Other, MPI_Comm>) MPI_Comm comm_among(Other, auto... rest) {
  return comm_among(rest...);
}

// A function that returns nothing is simply called. request.hpp has the other kind.
template <size_t index, class... Parameters>
void perform(void (*function)(Parameters...), auto... arguments) {
  function(arguments...);
}

template <size_t index, auto function, class... Arguments>
int enter(Arguments... arguments) {
  const std::scoped_lock lock(mutex);
  Failure failure{MPI_ERR_NO_MEM, "there is not enough memory"};
  try {
    require_running(function_names[index]);
    perform<index>(function, arguments...);
    return MPI_SUCCESS;
  } catch (const Failure& thrown) {
    failure = thrown;
  } catch (const std::bad_alloc&) {
  }
  return raise(function_names[index], comm_among(arguments...), failure);
}

// These set members of a variable named `table`.
#define SERVE(name, function) table.MPI_##name = enter<index_of("MPI_" #name), function>
#define SERVE_BOTH_WIDTHS(name, function) SERVE(name, function), SERVE(name##_c, function)
#define SERVE_ALL_FORMS(name, nonblocking, function)                           \
  SERVE_BOTH_WIDTHS(name, function), SERVE_BOTH_WIDTHS(nonblocking, function), \
      SERVE_BOTH_WIDTHS(name##_init, function)

}  // namespace latebind::detail::mpi::builtin
