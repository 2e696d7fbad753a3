#include "engines/nccl/exchange.hpp"

#include <cstring>

#include "engines/nccl/reduction.hpp"

namespace latebind::detail::nccl::builtin {

Exchange::Exchange(Communicator& comm, const Call& call, Blocks<const char> out, Blocks<char> in,
                   bool reduces)
    : comm_(comm), transport_(*comm.transport), call_(call), out_(out), in_(in), reduces_(reduces) {
  const auto rounds_for = [&](size_t bytes) {
    return bytes <= transport_.capacity ? 1 : (bytes - 1) / transport_.capacity + 1;
  };
  sends_ = call.kind == Kind::receive ? 0 : rounds_for(out.bytes);
  receives_ = call.kind == Kind::send ? 0 : rounds_for(in.bytes);
}

template <class Byte>
std::span<Byte> Exchange::piece(const Blocks<Byte>& blocks, int rank, size_t round) const {
  const std::span<Byte> block = blocks.of(rank);
  const std::span<Byte> rest = block.subspan(std::min(round * transport_.capacity, block.size()));
  return rest.first(std::min(rest.size(), transport_.capacity));
}

bool Exchange::all_peers(const auto& blocks, size_t round, const auto& test) const {
  if (!call_.is_collective()) return test(Route{call_.rank, false});
  for (int peer = 0; peer < comm_.size; ++peer) {
    if (peer == comm_.rank || (round > 0 && piece(blocks, peer, round).empty())) continue;
    if (!test(Route{peer, true})) return false;
  }
  return true;
}

bool Exchange::advance() {
  const bool has_sent = send_round();
  if (has_sent) transport_.wake_peers();
  const bool has_received = receive_round();
  if (has_received) transport_.wake_peers();
  return has_sent || has_received;
}

bool Exchange::is_done() const {
  if (sent_ < sends_ || received_ < receives_) return false;
  return sends_ == 0 || all_peers(out_, 0, [&](Route route) { return transport_.has_sent(route); });
}

bool Exchange::send_round() {
  const auto has_room = [&](Route route) { return transport_.outgoing(route) != nullptr; };
  if (sent_ == sends_ || !all_peers(out_, sent_, has_room)) return false;
  all_peers(out_, sent_, [&](Route route) {
    Message& message = *transport_.outgoing(route);
    const std::span<const char> bytes = piece(out_, route.peer, sent_);
    std::copy_n(bytes.data(), bytes.size(), message.payload());  // ranges::copy is no memmove here.
    message.call = call_;
    transport_.send(route, bytes.size());
    return true;
  });
  ++sent_;
  return true;
}

// A round is sent before it is received, so a buffer can be both the input and the output.
bool Exchange::can_receive() const {
  return received_ < receives_ && (received_ < sent_ || sent_ == sends_);
}

bool Exchange::receive_round() {
  if (!can_receive()) return false;
  bool have_all_arrived = true;
  all_peers(in_, received_, [&](Route route) {
    const Message* message = transport_.incoming(route);
    have_all_arrived &= message != nullptr;
    if (message != nullptr) require_agreement(route.peer, message->call);
    return true;
  });
  if (!have_all_arrived) return false;

  all_peers(in_, received_, [&](Route route) {
    const char* payload = transport_.incoming(route)->payload();
    const std::span<char> target = piece(in_, route.peer, received_);
    if (reduces_) {
      comm_.inputs[route.peer] = payload;
    } else {
      std::copy_n(payload, target.size(), target.data());
    }
    return true;
  });
  const std::span<const char> own = piece(out_, comm_.rank, received_);
  const std::span<char> result = piece(in_, comm_.rank, received_);
  if (call_.is_collective() && !own.empty() && !result.empty()) {
    comm_.inputs[comm_.rank] = own.data();
    if (reduces_) {
      combine(call_, comm_.inputs, result.data(), result.size() / size_of(call_.datatype));
    } else if (own.data() != result.data()) {
      std::memmove(result.data(), own.data(), own.size());
    }
  }
  all_peers(in_, received_++, [&](Route route) {
    transport_.release(route);
    return true;
  });
  return true;
}

void Exchange::require_agreement(int peer, const Call& theirs) const {
  const bool agrees = call_.is_collective()
                          ? theirs == call_
                          : theirs.count == call_.count && theirs.datatype == call_.datatype;
  if (agrees) return;
  throw Error{ncclInvalidUsage,
              concat("the ranks disagree: rank ", comm_.rank, " called ", describe(call_),
                     ", and rank ", peer, " ", describe(theirs))};
}

std::vector<int> Exchange::awaited() const {
  std::vector<int> peers;
  const auto note_unless = [&](bool is_ready, Route route) {
    if (!is_ready) peers.push_back(route.peer);
    return true;
  };
  // A peer that lacks one rank's message takes nobody's, so these come first.
  if (can_receive()) {
    all_peers(in_, received_, [&](Route to) { return note_unless(transport_.incoming(to), to); });
  }
  if (!peers.empty()) return peers;
  if (sent_ < sends_) {
    all_peers(out_, sent_, [&](Route to) { return note_unless(transport_.outgoing(to), to); });
  } else if (sends_ > 0) {
    all_peers(out_, 0, [&](Route to) { return note_unless(transport_.has_sent(to), to); });
  }
  return peers;
}

int Exchange::straggler() const {
  const std::vector<int> peers = awaited();
  return peers.empty() || (call_.is_collective() && received_ > 0) ? no_rank : peers.front();
}

}  // namespace latebind::detail::nccl::builtin
