#include "engines/nccl/roll_call.hpp"

#include <map>
#include <mutex>

#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

constexpr size_t max_message = 2048;

// By token, from ncclGetUniqueId until this process joins.
constinit ForkSafeMutex mutex;
constinit std::map<uint64_t, Socket>* listeners = nullptr;

Socket take_listener(const Identity& identity) {
  require(identity.maker == this_copy(), ncclInvalidUsage,
          "the ncclUniqueId was made by another copy of latebind in this process. Over MPI, the "
          "library that calls ncclGetUniqueId must also join.");
  const std::scoped_lock lock(mutex);
  require(listeners != nullptr && listeners->contains(identity.token), ncclInvalidUsage,
          "the ncclUniqueId has been used. Make one for each communicator.");
  return std::move(listeners->extract(identity.token).mapped());
}

}  // namespace

Connection::Message say(Word word, std::vector<uint64_t> numbers, std::string text) {
  numbers.insert(numbers.begin(), static_cast<uint64_t>(word));
  return {std::move(numbers), std::move(text)};
}

Connection::Message say(const Error& error) {
  return say(Word::failure, {error.code}, error.text.substr(0, max_message / 2));
}

Error error_in(const Connection::Message& failure) {
  return {static_cast<ncclResult_t>(failure.numbers.at(1)), printable(failure.text)};
}

void RollCall::announce(Identity& identity, bool prefers_loopback) {
  identity.address = choose_own_address(prefers_loopback);
  Socket listener = listen_at(identity.address);
  const std::scoped_lock lock(mutex);
  if (listeners == nullptr) listeners = new std::map<uint64_t, Socket>;
  listeners->emplace(identity.token, std::move(listener));
}

void RollCall::cancel(uint64_t token) {
  const std::scoped_lock lock(mutex);
  if (listeners != nullptr) listeners->erase(token);
}

RollCall::RollCall(const Identity& identity, int size)
    : token_(identity.token), listener_(take_listener(identity)), roll_(size) {}

bool RollCall::poll() {
  while (auto connection = Connection::accept_from(listener_)) {
    guests_.push_back({std::move(*connection)});
    if (last_word_ && word_of(*last_word_) == Word::failure) {
      guests_.back().connection.send(*last_word_);
    }
  }
  for (auto guest = guests_.begin(); guest != guests_.end() && !last_word_;) {
    bool is_welcome = true;
    while (is_welcome && !last_word_) {
      const auto message = guest->connection.receive(max_message);
      if (!message) break;
      is_welcome = hear(*guest, *message);
    }
    const bool has_left = guest->connection.error() != 0;
    if (has_left && guest->rank != no_rank) {
      fail({ncclRemoteError,
            concat(describe(guest->rank, Absence::died), " before all had joined")});
    }
    guest = is_welcome && !has_left ? std::next(guest) : guests_.erase(guest);
  }
  const auto is_ready = [](const Guest& guest) { return guest.rank == no_rank || guest.is_ready; };
  if (!last_word_ && enrolled_ == roll_.size() && std::ranges::all_of(guests_, is_ready)) {
    tell_all(last_word_.emplace(say(Word::go)));
  }
  // Closing first could reset a connection before its guest has heard.
  return last_word_ && std::ranges::all_of(guests_, [](Guest& guest) {
           while (guest.connection.receive(max_message)) {
           }
           return guest.rank == no_rank || guest.connection.error() != 0;
         });
}

bool RollCall::hear(Guest& guest, const Connection::Message& message) {
  const Word word = word_of(message);
  const std::vector<uint64_t>& numbers = message.numbers;
  if (word == Word::report && numbers.size() == 7 && numbers[1] == token_) {
    if (guest.rank == no_rank) guest.rank = static_cast<int>(numbers[2]);
    enrol(numbers[2], numbers[3], {numbers[4], numbers[5], numbers[6]});
    return true;
  }
  if (guest.rank == no_rank) return false;
  if (word == Word::failure) fail(error_in(message));
  if (word == Word::withdraw) guest.connection.send(say(Word::withdrawn));
  guest.is_ready = word == Word::ready;
  return true;
}

void RollCall::enrol(uint64_t rank, uint64_t size, const Attendee& attendee) {
  if (size != roll_.size()) {
    return fail(disagreement_on_size(static_cast<int>(rank), static_cast<int>(size),
                                     static_cast<int>(roll_.size())));
  }
  if (roll_.at(rank)) return fail(rank_taken(static_cast<int>(rank)));
  roll_[rank] = attendee;
  if (++enrolled_ < roll_.size()) return;
  std::vector<uint64_t> numbers;
  for (const auto& each : roll_) numbers.insert(numbers.end(), each->begin(), each->end());
  tell_all(say(Word::roll, std::move(numbers)));
}

void RollCall::tell_all(const Connection::Message& message) {
  for (Guest& guest : guests_) {
    if (guest.rank != no_rank || word_of(message) == Word::failure) guest.connection.send(message);
  }
}

void RollCall::fail(const Error& error) {
  if (!last_word_) tell_all(last_word_.emplace(say(error)));
}

std::vector<int> RollCall::missing_ranks() const {
  std::vector<int> missing;
  for (int rank = 0; rank < std::ssize(roll_); ++rank) {
    if (!roll_[rank]) missing.push_back(rank);
  }
  return missing;
}

}  // namespace latebind::detail::nccl::builtin
