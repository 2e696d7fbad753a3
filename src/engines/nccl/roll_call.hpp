// The process that made an id calls the roll of a meeting over MPI. That is done over TCP, since
// until the processes are known the only MPI communicator is MPI_COMM_WORLD, where the program's
// wildcard receives would take our messages.
#pragma once

#include <array>
#include <list>

#include "engines/nccl/transport.hpp"

namespace latebind::detail::nccl::builtin {

// A message's first number. Each process, the id's maker too, reports its ranks and gets the roll.
// MPI then blocks while it makes a communicator, so they start that only once all are ready,
// and none that is ready may leave before it has heard `withdrawn` or `failure`.
enum class Word : uint64_t {
  report,     // the token, a rank, the size and an Attendee
  roll,       // an Attendee for each rank
  ready,      // to make this communicator before any other
  withdraw,   // from being ready
  withdrawn,  // unless `go` came first
  go,
  failure  // a result, and its text
};

Connection::Message say(Word word, std::vector<uint64_t> numbers = {}, std::string text = {});
Connection::Message say(const Error& error);
inline Word word_of(const Connection::Message& message) { return Word{message.numbers.front()}; }
Error error_in(const Connection::Message& failure);

// A rank's process in MPI_COMM_WORLD, its copy of latebind, and its mailbox.
using Attendee = std::array<uint64_t, 3>;

class RollCall {
 public:
  // Listens, and puts the address in `identity`. Ranks may connect before its maker joins.
  static void announce(Identity& identity, bool prefers_loopback);
  // Stops listening, if this process does so for that token.
  static void cancel(uint64_t token);

  RollCall(const Identity& identity, int size);

  // Whether everyone has heard its last word, and hung up.
  bool poll();
  void fail(const Error& error);
  [[nodiscard]] std::vector<int> missing_ranks() const;

 private:
  struct Guest {
    Connection connection;
    // The first that it reported; none for a stranger.
    int rank = no_rank;
    bool is_ready = false;
  };

  // False for a stranger.
  bool hear(Guest& guest, const Connection::Message& message);
  void enrol(uint64_t rank, uint64_t size, const Attendee& attendee);
  void tell_all(const Connection::Message& message);

  uint64_t token_;
  Socket listener_;
  std::list<Guest> guests_;
  std::vector<std::optional<Attendee>> roll_;
  size_t enrolled_ = 0;
  std::optional<Connection::Message> last_word_;
};

}  // namespace latebind::detail::nccl::builtin
