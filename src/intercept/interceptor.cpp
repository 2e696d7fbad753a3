#include "intercept/interceptor.hpp"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <memory>

namespace latebind::detail::intercept {

int64_t nanoseconds_since_1970() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return std::max<int64_t>(now.tv_sec, 1) * 1'000'000'000 + now.tv_nsec;
}

Interceptor::Interceptor(Vocabulary vocabulary, Signatures signatures, std::string_view agent)
    : vocabulary_(std::move(vocabulary)),
      signatures_(signatures),
      agent_(agent),
      functions_(vocabulary_.functions.size()) {}

const Function& Interceptor::function_at(size_t index) {
  const Function* known = functions_[index].load();
  if (known != nullptr) return *known;
  std::unique_ptr<Function> made(
      new Function{*this, index, vocabulary_.functions[index], {signatures_, index}});
  describe(*made);
  return functions_[index].replace(known, made.get()) ? *made.release() : *known;
}

Interceptor::Route Interceptor::enter(size_t index, dispatch::Frame& frame,
                                      dispatch::Entry function) {
  const int callers_errno = errno;
  std::unique_ptr<Call> call;
  try {
    call = std::make_unique<Call>(function_at(index), frame, nanoseconds_since_1970());
    begin(*call);
    rules.apply(*call, agent_);
  } catch (const std::bad_alloc&) {
    // The call goes ahead unseen.
  }
  errno = callers_errno;
  if (call == nullptr || call->failure == 0) return {function, call.release()};
  frame.return_no_answer();
  if (fail(*call)) return {function, call.release()};
  frame.return_integer(leave(call.release(), frame.integer_result()));
  return {};
}

int64_t Interceptor::leave(Call* call, int64_t result) noexcept {
  const int functions_errno = errno;
  const Type type = call->function.signature.result;
  if (type.is_integer()) call->code = type.bytes == sizeof(int) ? static_cast<int>(result) : result;
  const auto before = call->code;
  try {
    call->function.owner.end(*call);
  } catch (const std::bad_alloc&) {
  }
  if (before && call->code && call->code != before) result = *call->code;
  delete call;
  errno = functions_errno;
  return result;
}

}  // namespace latebind::detail::intercept
