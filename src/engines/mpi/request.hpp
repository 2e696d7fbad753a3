// A communication is described once, as an Operation. The arguments that are left over say whether
// it is blocking, nonblocking or persistent.
#pragma once

#include <functional>
#include <tuple>

#include "engines/mpi/communicator.hpp"
#include "engines/mpi/entry.hpp"

namespace latebind::detail::mpi::builtin {

struct Request;

// Where a message or a receive waits. Those of one communicator and tag are in order of arrival.
struct QueueKey {
  const Communicator* comm;
  int tag;
  uint64_t arrival;

  bool operator<(const QueueKey& other) const {
    return std::tie(comm, tag, arrival) < std::tie(other.comm, other.tag, other.arrival);
  }
};

struct Operation {
  Comm comm;
  // Completes the request, or leaves it where a later call will.
  std::function<void(const Ref<Request, MPI_Request>&)> start;
};

Operation nothing_to_do(const Comm& comm);

struct Request : Object<MPI_Request> {
  static constexpr Failure bad_handle{MPI_ERR_REQUEST, "the request is null, freed or invalid"};
  static std::vector<Ref<Request>> predefined() { return {}; }

  void complete();
  // Call this before the program learns that the request is over.
  void return_buffer();

  Operation operation{};
  bool is_persistent = false;
  enum class State { inactive, pending, complete } state = State::inactive;
  MPI_Status status{};
  // Of its latest receive or message, which may have left its queue since.
  QueueKey queued{};
  // Of a send whose message may still read the program's buffer. It makes the message a copy.
  std::function<void()> release_buffer{};

  struct Callbacks {
    MPI_Grequest_query_function* on_query;
    MPI_Grequest_free_function* on_free;
    MPI_Grequest_cancel_function* on_cancel;
    void* state;
  };
  // Of a generalised request.
  std::optional<Callbacks> callbacks{};
};

// Takes a request's receive or message out of its queue, if it is still there.
bool withdraw(const Request& request);

// Fails at once if no other thread may call MPI, rather than wait for ever.
void wait_until(const Comm& comm, const std::function<bool()>& is_over);
void wake_waiting_threads();

MPI_Status status_of(int source, int tag, MPI_Count bytes);
MPI_Count bytes_in(const MPI_Status& status);
void set_bytes(MPI_Status& status, MPI_Count bytes);
// Keeps MPI_ERROR, which only the calls that complete several requests set. `to` may be ignored.
void give_status(const MPI_Status& status, MPI_Status* to);

void run(Operation operation, MPI_Status* status);
MPI_Request make_request(Operation operation, bool is_persistent);

template <size_t index, class... Parameters, class... Arguments>
void perform(Operation (*describe)(Parameters...), Arguments... arguments) {
  const std::tuple<Arguments...> all(arguments...);
  const auto operation = [&]<size_t... i>(std::index_sequence<i...>) {
    return describe(std::get<i>(all)...);
  };
  constexpr std::index_sequence_for<Parameters...> its_own;
  [[maybe_unused]] auto last = std::get<sizeof...(Arguments)>(std::tuple(0, arguments...));
  if constexpr (std::is_same_v<decltype(last), MPI_Request*>) {
    constexpr std::string_view name = function_names[index];
    const NonNull request(last);
    *request = make_request(operation(its_own), name.find("_init") != name.npos);
  } else if constexpr (std::is_same_v<decltype(last), MPI_Status*>) {
    run(operation(its_own), last);
  } else {
    run(operation(its_own), MPI_STATUS_IGNORE);
  }
}

}  // namespace latebind::detail::mpi::builtin
