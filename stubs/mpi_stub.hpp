#pragma once

#include "apis/mpi/refusal.hpp"
#include "intercept.hpp"

namespace latebind::detail::stubs {

struct Stub {
  using Table = mpi::Table;
  using Code = int;

  static const Table& table();

  template <class Result, class... Values>
  static Result fail(size_t index, const Decision& decision, Result (*function)(Values...),
                     Values... values) {
    if constexpr (std::is_same_v<Result, Code>) {
      return mpi::refuse(index, mpi::owner_among(values...),
                         {decision.failure, decision.reason.c_str()});
    }
    return function(values...);
  }
};

}  // namespace latebind::detail::stubs
