// Seeded calls, compared with the model. Every rank runs the same ones.
#pragma once

#include <nccl.h>
#include <span>

// Every collective, type and reduction, in place and not, at sizes that the seed chooses. The ranks
// that one thread holds are given together, and make each call in a group.
void check_every_call(std::span<const ncclComm_t> comms, unsigned seed);

// Every collective, with `bytes` in each rank's largest buffer.
void check_large_calls(std::span<const ncclComm_t> comms, size_t bytes);

// Splits by parity in reverse order, and checks both parts and the parent.
void check_split(std::span<const ncclComm_t> comms);
