// Starting and completing requests.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <climits>
#include <cstring>
#include <utility>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/request.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

using State = Request::State;

// A status's private members hold its bytes, and then this flag.
constexpr int cancelled = 2;

// Threads sleep on a futex. A condition variable would go on counting them in a forked child, where
// it can then block the thread that signals it.
constinit std::atomic<uint32_t> wakings = 0;
constinit bool has_sleepers = false;

void futex(int operation, uint32_t value) {
  syscall(SYS_futex, &wakings, operation, value, nullptr, nullptr, 0);
}

MPI_Status empty_status() { return status_of(MPI_ANY_SOURCE, MPI_ANY_TAG, 0); }

void start(const Ref<Request>& request) {
  request->status = empty_status();
  request->state = State::pending;
  request->operation.start(request);
}

Failure outcome_of(const Request& request, int code) {
  return {code,
          request.callbacks ? "a generalised request's callback failed"
                            : "the message is longer than the receive buffer",
          request.operation.comm->handle};
}

void throw_if_failed(const Failure& outcome) {
  if (outcome.code != MPI_SUCCESS) throw Failure(outcome);
}

int release(const Request& request) {
  const auto& callbacks = request.callbacks;
  return callbacks ? unlocked([&] { return callbacks->on_free(callbacks->state); }) : MPI_SUCCESS;
}

// ---- Wait, Test and Request_get_status, on one request, any, some or all ----

enum class Mode { wait, test, peek };

// Only peeking leaves the program's variables alone.
template <Mode mode>
using Requests = std::conditional_t<mode == Mode::peek, const MPI_Request*, MPI_Request*>;

// A request in the program's variable.
class Slot {
 public:
  explicit Slot(const MPI_Request& handle) {
    if (handle != MPI_REQUEST_NULL) request_ = handle;
  }
  explicit Slot(MPI_Request& handle) : Slot(std::as_const(handle)) { handle_ = &handle; }

  [[nodiscard]] bool is_pending() const { return request_ && request_->state == State::pending; }
  [[nodiscard]] bool is_complete() const { return request_ && request_->state == State::complete; }
  [[nodiscard]] const Comm& comm() const { return request_->operation.comm; }

  [[nodiscard]] Failure finish(Mode mode, MPI_Status* status) const {
    MPI_Status result = is_complete() ? request_->status : empty_status();
    int code = result.MPI_ERROR;
    if (!is_complete()) {
      if (status != MPI_STATUS_IGNORE) *status = result;
      return {code, ""};
    }
    request_->return_buffer();
    if (const auto& callbacks = request_->callbacks) {
      code = unlocked([&] { return callbacks->on_query(callbacks->state, &result); });
    }
    give_status(result, status);
    if (mode != Mode::peek) request_->state = State::inactive;
    if (mode != Mode::peek && !request_->is_persistent) {
      request_.release_handle();
      *handle_ = MPI_REQUEST_NULL;
      if (const int freed = release(*request_); freed != MPI_SUCCESS) code = freed;
    }
    return outcome_of(*request_, code);
  }

 private:
  MPI_Request* handle_ = nullptr;
  Ref<Request> request_;
};

using Slots = std::vector<Slot>;

Slots slots_of(int count, auto* requests) {
  const auto handles = array_of(requests, count);
  return {handles.begin(), handles.end()};
}

// Whether one is complete, or none is pending.
bool await_any(Mode mode, const Slots& slots) {
  const auto pending = std::ranges::find_if(slots, &Slot::is_pending);
  const auto is_over = [&] {
    return pending == slots.end() || std::ranges::any_of(slots, &Slot::is_complete);
  };
  if (mode == Mode::wait && !is_over()) wait_until(pending->comm(), is_over);
  return is_over();
}

void finish_several(Mode mode, const Slots& slots, MPI_Status* statuses) {
  Failure first{MPI_SUCCESS, ""};
  for (const Slot& slot : slots) {
    const Failure outcome = slot.finish(mode, statuses);
    if (statuses != MPI_STATUSES_IGNORE) statuses++->MPI_ERROR = outcome.code;
    if (first.code == MPI_SUCCESS) first = outcome;
  }
  if (first.code != MPI_SUCCESS) throw Failure{MPI_ERR_IN_STATUS, first.reason, first.comm};
}

// A program that drains an array calls once for each request, so the search starts where the last
// one ended.
std::optional<int> find_complete(std::span<const MPI_Request> requests) {
  static constinit const MPI_Request* last_array = nullptr;
  static constinit size_t last_index = 0;
  const size_t count = requests.size();
  const size_t start = requests.data() == last_array ? last_index : 0;
  for (size_t step = 0; step < count; ++step) {
    // 0, 1, -1, 2, -2 and so on, since requests may complete in either order.
    const size_t i = (start + (step % 2 != 0 ? step / 2 + 1 : count - step / 2)) % count;
    if (!Slot(requests[i]).is_complete()) continue;
    if (count > 1) last_array = requests.data(), last_index = i;
    return static_cast<int>(i);
  }
  return std::nullopt;
}

template <Mode mode>
void any(int count, Requests<mode> requests, NonNull<int> index, NonNull<int> is_over,
         MPI_Status* status) {
  auto found = find_complete(array_of(requests, count));
  *is_over = found || await_any(mode, slots_of(count, requests));
  if (*is_over && !found) found = find_complete(array_of(requests, count));
  *index = found.value_or(MPI_UNDEFINED);
  if (found) return throw_if_failed(Slot(requests[*found]).finish(mode, status));
  if (*is_over && status != MPI_STATUS_IGNORE) *status = empty_status();
}

template <Mode mode>
void some(int count, Requests<mode> requests, NonNull<int> done, int* indices,
          MPI_Status* statuses) {
  const Slots slots = slots_of(count, requests);
  auto index = array_of(indices, count).begin();
  const bool is_over = await_any(mode, slots);
  Slots complete;
  for (int i = 0; i < count; ++i) {
    if (!slots[i].is_complete()) continue;
    complete.push_back(slots[i]);
    *index++ = i;
  }
  *done = is_over && complete.empty() ? MPI_UNDEFINED : static_cast<int>(complete.size());
  finish_several(mode, complete, statuses);
}

template <Mode mode>
void all(int count, Requests<mode> requests, NonNull<int> is_over, MPI_Status* statuses) {
  const Slots slots = slots_of(count, requests);
  for (const Slot& slot : slots) {
    if (mode != Mode::wait || !slot.is_pending()) continue;
    wait_until(slot.comm(), [&] { return !slot.is_pending(); });
  }
  *is_over = std::ranges::none_of(slots, &Slot::is_pending);
  if (*is_over) finish_several(mode, slots, statuses);
}

template <Mode mode>
void one(Requests<mode> request, NonNull<int> is_over, MPI_Status* status) {
  int index = 0;
  any<mode>(1, request, &index, is_over, status);
}

void peek_at_one(MPI_Request request, NonNull<int> is_over, MPI_Status* status) {
  one<Mode::peek>(&request, is_over, status);
}

void wait_for_one(MPI_Request* request, MPI_Status* status) {
  int is_over = 0;
  one<Mode::wait>(request, &is_over, status);
}

void wait_for_any(int count, MPI_Request* requests, NonNull<int> index, MPI_Status* status) {
  int is_over = 0;
  any<Mode::wait>(count, requests, index, &is_over, status);
}

void wait_for_all(int count, MPI_Request* requests, MPI_Status* statuses) {
  int is_over = 0;
  all<Mode::wait>(count, requests, &is_over, statuses);
}

// ---- The rest of a request's life ----

void start_all(int count, MPI_Request* requests) {
  for (const Ref<Request> request : array_of(requests, count)) {
    require(request->is_persistent && request->state == State::inactive, MPI_ERR_REQUEST,
            "the request is active, or not persistent");
    start(request);
  }
}

void start_one(MPI_Request* request) { start_all(1, request); }

void cancel(NonNull<MPI_Request> handle) {
  const Ref<Request> request(*handle);
  if (const auto& callbacks = request->callbacks) {
    const int is_complete = request->state == State::complete;
    const int code = unlocked([&] { return callbacks->on_cancel(callbacks->state, is_complete); });
    throw_if_failed(outcome_of(*request, code));
  } else if (request->state == State::pending && withdraw(*request)) {
    request->status.MPI_internal[cancelled] = 1;
    request->complete();
  }
}

// A generalised request has a second handle until it is complete, since
// MPI_Grequest_complete may come after MPI_Request_free.
void release_handle_and_state(const Ref<Request>& request) {
  request.release_handle();
  if (request->handle_count == 0) throw_if_failed(outcome_of(*request, release(*request)));
}

void free_request(NonNull<MPI_Request> handle) {
  const Ref<Request> request(*handle);
  request->return_buffer();
  *handle = MPI_REQUEST_NULL;
  release_handle_and_state(request);
}

void start_generalised(MPI_Grequest_query_function* on_query, MPI_Grequest_free_function* on_free,
                       MPI_Grequest_cancel_function* on_cancel, void* state,
                       NonNull<MPI_Request> handle) {
  require(on_query && on_free && on_cancel, MPI_ERR_ARG, "a callback is null");
  *handle = make_request({MPI_COMM_SELF, [](auto& request) { (void)request.new_handle(); }}, false);
  Ref<Request>(*handle)->callbacks = {on_query, on_free, on_cancel, state};
}

void complete_generalised(const Ref<Request>& request) {
  require(request->callbacks && request->state == State::pending, MPI_ERR_REQUEST,
          "that is no pending generalised request");
  request->complete();
  release_handle_and_state(request);
}

void get_cancelled(NonNull<const MPI_Status> status, NonNull<int> flag) {
  *flag = status->MPI_internal[cancelled];
}

void set_cancelled(NonNull<MPI_Status> status, int flag) {
  status->MPI_internal[cancelled] = flag != 0;
}

}  // namespace

void Request::complete() {
  state = State::complete;
  wake_waiting_threads();
}

void Request::return_buffer() {
  if (release_buffer) release_buffer();
  release_buffer = nullptr;
}

Operation nothing_to_do(const Comm& comm) {
  return {comm, [](const Ref<Request>& request) { request->complete(); }};
}

void wait_until(const Comm& comm, const std::function<bool()>& is_over) {
  if (!are_threads_concurrent() && !is_over()) {
    throw Failure{MPI_ERR_OTHER,
                  "the call would wait for ever, as there is no other rank and MPI_THREAD_MULTIPLE "
                  "was not asked for",
                  comm->handle};
  }
  while (!is_over()) {
    has_sleepers = true;
    unlocked([seen = wakings.load()] { futex(FUTEX_WAIT_PRIVATE, seen); });
  }
}

void wake_waiting_threads() {
  if (!std::exchange(has_sleepers, false)) return;
  ++wakings;
  futex(FUTEX_WAKE_PRIVATE, INT_MAX);
}

MPI_Status status_of(int source, int tag, MPI_Count bytes) {
  MPI_Status status{source, tag, MPI_SUCCESS, {}};
  set_bytes(status, bytes);
  return status;
}

MPI_Count bytes_in(const MPI_Status& status) {
  MPI_Count bytes = 0;
  std::memcpy(&bytes, status.MPI_internal, sizeof(bytes));
  return bytes;
}

void set_bytes(MPI_Status& status, MPI_Count bytes) {
  std::memcpy(status.MPI_internal, &bytes, sizeof(bytes));
}

void give_status(const MPI_Status& status, MPI_Status* to) {
  if (to == MPI_STATUS_IGNORE) return;
  to->MPI_SOURCE = status.MPI_SOURCE;
  to->MPI_TAG = status.MPI_TAG;
  std::ranges::copy(status.MPI_internal, to->MPI_internal);
}

void run(Operation operation, MPI_Status* status) {
  const Ref<Request> request({{}, std::move(operation)});
  start(request);
  try {
    wait_until(request->operation.comm, [&] { return request->state == State::complete; });
    request->return_buffer();
  } catch (...) {
    withdraw(*request);
    throw;
  }
  give_status(request->status, status);
  throw_if_failed(outcome_of(*request, request->status.MPI_ERROR));
}

MPI_Request make_request(Operation operation, bool is_persistent) {
  const Ref<Request> request({{}, std::move(operation), is_persistent});
  if (!is_persistent) start(request);
  return request.new_handle();
}

void add_requests(Table& table) {
  using enum Mode;
  SERVE(Wait, wait_for_one), SERVE(Test, one<test>), SERVE(Request_get_status, peek_at_one);
  SERVE(Waitany, wait_for_any), SERVE(Testany, any<test>), SERVE(Request_get_status_any, any<peek>);
  SERVE(Waitall, wait_for_all), SERVE(Testall, all<test>), SERVE(Request_get_status_all, all<peek>);
  SERVE(Waitsome, some<wait>), SERVE(Testsome, some<test>);
  SERVE(Request_get_status_some, some<peek>);
  SERVE(Start, start_one), SERVE(Startall, start_all);
  SERVE(Cancel, cancel);
  SERVE(Request_free, free_request);
  SERVE(Grequest_start, start_generalised);
  SERVE(Grequest_complete, complete_generalised);
  SERVE(Test_cancelled, get_cancelled);
  SERVE(Status_set_cancelled, set_cancelled);
}

}  // namespace latebind::detail::mpi::builtin
