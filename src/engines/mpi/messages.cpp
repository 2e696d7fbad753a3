// Messages from the one rank to itself.
#include <map>
#include <utility>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/request.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

struct Message : Object<MPI_Message> {
  static constexpr Failure bad_handle{MPI_ERR_ARG, "the message is null, received or invalid"};
  static std::vector<Ref<Message>> predefined() {
    return {Ref(Message{{MPI_MESSAGE_NO_PROC},
                        MPI_COMM_SELF,
                        MPI_PROC_NULL,
                        MPI_ANY_TAG,
                        Buffer::of_bytes(nullptr, 0)})};
  }

  [[nodiscard]] MPI_Status status() const { return status_of(source, tag, data.bytes()); }

  void copy_data() {
    if (copy || data.bytes() == 0) return;
    std::unique_ptr<char[]> bytes(new char[data.bytes()]);
    const Buffer packed = Buffer::of_bytes(bytes.get(), data.bytes());
    packed.copy_from(data);
    data = packed;
    copy = std::move(bytes);
  }

  Comm comm;
  int source;
  int tag;
  // The sender's own buffer, until the sender needs that back.
  Buffer data;
  // Of a synchronous send, which completes with the receive.
  Ref<Request> sender{};
  std::unique_ptr<char[]> copy{};
  uint64_t arrival = 0;
};

// What a receive or a probe asks for.
struct Pattern {
  Pattern(int source, int tag, Comm comm) : source(source), tag(tag), comm(std::move(comm)) {
    require(source == 0 || source == MPI_ANY_SOURCE || source == MPI_PROC_NULL, MPI_ERR_RANK,
            "invalid rank: the built-in MPI has only rank 0");
    require(tag >= 0 || tag == MPI_ANY_TAG, MPI_ERR_TAG, "invalid tag");
  }

  int source;
  int tag;
  Comm comm;
};

struct Receive {
  Buffer buffer;
  Ref<Request> request;
};

template <class Entry>
struct Queue : std::map<QueueKey, Entry> {
  // The earliest of that communicator and tag.
  auto first(const Comm& comm, int tag) {
    const auto found = this->lower_bound({comm.get(), tag, 0});
    const bool is_match =
        found != this->end() && found->first.comm == comm.get() && found->first.tag == tag;
    return is_match ? found : this->end();
  }
};

// A message is queued under its own tag and under MPI_ANY_TAG, and a receive under the one it gave.
constinit Lazy<Queue<Ref<Message>>> messages;
constinit Lazy<Queue<Receive>> receives;
constinit uint64_t arrivals = 0;

void dequeue(const Message& message) {
  for (const int tag : {message.tag, MPI_ANY_TAG}) {
    messages->erase({message.comm.get(), tag, message.arrival});
  }
}

void enqueue(const Ref<Message>& message, Request& sender) {
  message->arrival = ++arrivals;
  sender.queued = {message->comm.get(), message->tag, message->arrival};
  sender.release_buffer = [weak = std::weak_ptr(message)] {
    if (const auto unreceived = weak.lock()) unreceived->copy_data();
  };
  // Merging allocates nothing, so the message is queued under both tags or neither.
  messages->merge(std::map<QueueKey, Ref<Message>>{
      {sender.queued, message}, {{message->comm.get(), MPI_ANY_TAG, message->arrival}, message}});
  wake_waiting_threads();
}

// Null if none is waiting.
Ref<Message> find(const Pattern& pattern, bool takes_it) {
  if (pattern.source == MPI_PROC_NULL) return MPI_MESSAGE_NO_PROC;
  const auto found = messages->first(pattern.comm, pattern.tag);
  if (found == messages->end()) return {};
  Ref<Message> message = found->second;
  if (takes_it) dequeue(*message);
  return message;
}

void deliver(const Message& message, const Buffer& buffer, Request& receiver) {
  buffer.copy_from(message.data);
  receiver.status = message.status();
  if (message.data.bytes() > buffer.bytes()) {
    receiver.status.MPI_ERROR = MPI_ERR_TRUNCATE;
    set_bytes(receiver.status, buffer.bytes());
  }
  receiver.complete();
  if (message.sender) message.sender->complete();
}

void post(const Ref<Message>& message, Request& sender) {
  auto found = receives->first(message->comm, message->tag);
  const auto any = receives->first(message->comm, MPI_ANY_TAG);
  if (found == receives->end() ||
      (any != receives->end() && any->first.arrival < found->first.arrival)) {
    found = any;
  }
  if (found == receives->end()) return enqueue(message, sender);
  deliver(*message, found->second.buffer, *found->second.request);
  receives->erase(found);
}

// ---- Sending and receiving ----

template <bool is_synchronous>
Operation send(const void* address, MPI_Count count, const Type& type, int destination, int tag,
               const Comm& comm) {
  const Buffer buffer(address, count, type);
  require(destination == 0 || destination == MPI_PROC_NULL, MPI_ERR_RANK,
          "invalid rank: the built-in MPI has only rank 0");
  require(tag >= 0, MPI_ERR_TAG, "invalid tag");
  if (destination == MPI_PROC_NULL) return nothing_to_do(comm);
  return {comm, [=](const Ref<Request>& request) {
            post(Ref(Message{{}, comm, 0, tag, buffer, is_synchronous ? request : Ref<Request>()}),
                 *request);
            if (!is_synchronous) request->complete();
          }};
}

Operation receive(void* address, MPI_Count count, const Type& type, int source, int tag,
                  const Comm& comm) {
  const Buffer buffer(address, count, type);
  const Pattern pattern(source, tag, comm);
  return {comm, [=](const Ref<Request>& request) {
            if (const auto message = find(pattern, true)) {
              deliver(*message, buffer, *request);
            } else {
              request->queued = {pattern.comm.get(), pattern.tag, ++arrivals};
              receives->emplace(request->queued, Receive{buffer, request});
            }
          }};
}

Operation exchange(const void* sent, MPI_Count send_count, const Type& send_type, int destination,
                   int send_tag, void* received, MPI_Count receive_count, const Type& receive_type,
                   int source, int receive_tag, const Comm& comm) {
  const Operation sending = send<false>(sent, send_count, send_type, destination, send_tag, comm);
  const Operation receiving =
      receive(received, receive_count, receive_type, source, receive_tag, comm);
  const Pattern pattern(source, receive_tag, comm);
  return {comm, [=](const Ref<Request>& request) {
            const Ref<Request> sender({{}, sending});
            sending.start(sender);
            try {
              // Only the message that this very call receives needs no copy.
              const auto next = find(pattern, false);
              if (!next || next->arrival != sender->queued.arrival) sender->return_buffer();
            } catch (const std::bad_alloc&) {
              withdraw(*sender);
              throw;
            }
            receiving.start(request);
          }};
}

Operation replace(void* address, MPI_Count count, const Type& type, int destination, int send_tag,
                  int source, int receive_tag, const Comm& comm) {
  return exchange(address, count, type, destination, send_tag, address, count, type, source,
                  receive_tag, comm);
}

// ---- Probing ----

void look(const Pattern& pattern, int& is_found, MPI_Message* taken, MPI_Status* status) {
  const auto message = find(pattern, taken != nullptr);
  is_found = message != nullptr;
  if (!message) return;
  give_status(message->status(), status);
  if (taken != nullptr) *taken = message.new_handle();
}

void await(const Pattern& pattern, MPI_Message* taken, MPI_Status* status) {
  wait_until(pattern.comm, [&] { return find(pattern, false) != nullptr; });
  int is_found = 0;
  look(pattern, is_found, taken, status);
}

void probe(int source, int tag, const Comm& comm, MPI_Status* status) {
  await({source, tag, comm}, nullptr, status);
}

void iprobe(int source, int tag, const Comm& comm, NonNull<int> is_found, MPI_Status* status) {
  look({source, tag, comm}, *is_found, nullptr, status);
}

void mprobe(int source, int tag, const Comm& comm, NonNull<MPI_Message> taken, MPI_Status* status) {
  await({source, tag, comm}, taken, status);
}

void improbe(int source, int tag, const Comm& comm, NonNull<int> is_found,
             NonNull<MPI_Message> taken, MPI_Status* status) {
  look({source, tag, comm}, *is_found, taken, status);
}

Operation receive_taken(void* address, MPI_Count count, const Type& type,
                        NonNull<MPI_Message> handle) {
  const Buffer buffer(address, count, type);
  const Ref<Message> message(*handle);
  message.release_handle();
  *handle = MPI_MESSAGE_NULL;
  return {message->comm, [=](const Ref<Request>& request) { deliver(*message, buffer, *request); }};
}

// ---- The buffers of buffered sends ----

constinit std::optional<SendBuffer> process_buffer;

void attach(std::optional<SendBuffer>& slot, SendBuffer buffer) {
  require(!slot, MPI_ERR_BUFFER, "a buffer is already attached");
  slot = buffer;
}

void detach(std::optional<SendBuffer>& slot, NonNull<void*> address, auto& size) {
  const SendBuffer buffer = std::exchange(slot, std::nullopt).value_or(SendBuffer{});
  *address = buffer.address;
  size = std::in_range<std::decay_t<decltype(size)>>(buffer.size) ? buffer.size : MPI_UNDEFINED;
}

void attach_to_process(void* address, MPI_Count size) { attach(process_buffer, {address, size}); }

void attach_to_comm(const Comm& comm, void* address, MPI_Count size) {
  attach(comm->send_buffer, {address, size});
}

template <class Count>
void detach_from_process(void* address, NonNull<Count> size) {
  detach(process_buffer, address, *size);
}

template <class Count>
void detach_from_comm(const Comm& comm, void* address, NonNull<Count> size) {
  detach(comm->send_buffer, address, *size);
}

Operation flush_process() { return nothing_to_do(MPI_COMM_SELF); }

}  // namespace

bool withdraw(const Request& request) {
  if (receives->erase(request.queued) > 0) return true;
  const auto found = messages->find(request.queued);
  if (found == messages->end()) return false;
  dequeue(*Ref(found->second));
  return true;
}

void add_messages(Table& table) {
  SERVE_ALL_FORMS(Send, Isend, send<false>);
  SERVE_ALL_FORMS(Bsend, Ibsend, send<false>);
  SERVE_ALL_FORMS(Rsend, Irsend, send<false>);
  SERVE_ALL_FORMS(Ssend, Issend, send<true>);
  SERVE_ALL_FORMS(Recv, Irecv, receive);
  SERVE_BOTH_WIDTHS(Sendrecv, exchange), SERVE_BOTH_WIDTHS(Isendrecv, exchange);
  SERVE_BOTH_WIDTHS(Sendrecv_replace, replace), SERVE_BOTH_WIDTHS(Isendrecv_replace, replace);
  SERVE(Probe, probe), SERVE(Iprobe, iprobe);
  SERVE(Mprobe, mprobe), SERVE(Improbe, improbe);
  SERVE_BOTH_WIDTHS(Mrecv, receive_taken), SERVE_BOTH_WIDTHS(Imrecv, receive_taken);

  SERVE_BOTH_WIDTHS(Buffer_attach, attach_to_process);
  SERVE(Buffer_detach, detach_from_process<int>);
  SERVE(Buffer_detach_c, detach_from_process<MPI_Count>);
  SERVE(Buffer_flush, flush_process), SERVE(Buffer_iflush, flush_process);
  SERVE_BOTH_WIDTHS(Comm_attach_buffer, attach_to_comm);
  SERVE(Comm_detach_buffer, detach_from_comm<int>);
  SERVE(Comm_detach_buffer_c, detach_from_comm<MPI_Count>);
  SERVE(Comm_flush_buffer, nothing_to_do), SERVE(Comm_iflush_buffer, nothing_to_do);
}

}  // namespace latebind::detail::mpi::builtin
