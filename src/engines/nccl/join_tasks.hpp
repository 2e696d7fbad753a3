// The tasks that make a communicator.
#pragma once

#include "engines/nccl/task.hpp"

namespace latebind::detail::nccl::builtin {

struct Membership {
  Identity identity;
  int rank;
  int size;
};

Membership membership_among(const Communicator& parent, const std::vector<int>& members,
                            uint64_t number);

// These set `handle` at once, so that the program can abort.
std::unique_ptr<Task> make_join(ncclComm_t* handle, const Comm& made, const Membership& membership);
std::unique_ptr<Task> make_split(const Comm& parent, int color, int key, ncclComm_t* handle,
                                 const Comm& made);
std::unique_ptr<Task> make_shrink(const Comm& parent, std::vector<int> members, ncclComm_t* handle,
                                  const Comm& made, const Membership& membership);

}  // namespace latebind::detail::nccl::builtin
