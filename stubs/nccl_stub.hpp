#pragma once

#include "apis/nccl/api.hpp"
#include "engines/nccl/error.hpp"
#include "intercept.hpp"

namespace latebind::detail::stubs {

struct Stub {
  using Table = nccl::Table;
  using Code = ncclResult_t;

  static const Table& table();
  static ncclResult_t fail(const Decision& decision);

  template <class Result, class... Values>
  static Result fail(size_t, const Decision& decision, Result (*function)(Values...),
                     Values... values) {
    if constexpr (std::is_same_v<Result, Code>) {
      const Code code = fail(decision);
      // A failed group still has to end, and a call that is in progress has to be done.
      const bool ends_group = (void*)function == (void*)table().ncclGroupEnd;
      if (!ends_group && code != ncclInProgress) return code;
      const Code own = function(values...);
      return code == ncclInProgress && own != ncclSuccess ? own : code;
    }
    return function(values...);
  }

  // What a framework's watchdog looks at is the answer, not the result.
  static Code fail(size_t, const Decision& decision, Code (*)(ncclComm_t, Code*), ncclComm_t,
                   Code* state) {
    if (state == nullptr) return fail(decision);
    *state = fail(decision);
    return ncclSuccess;
  }
};

}  // namespace latebind::detail::stubs
