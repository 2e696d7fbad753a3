#include "properties.hpp"

#include <doctest/doctest.h>
#include <algorithm>

#include "model.hpp"

namespace {

using model::Bytes;

enum Kind {
  all_reduce,
  reduce,
  reduce_scatter,
  broadcast,
  all_gather,
  all_to_all,
  gather,
  scatter,
  ring,
  kinds
};
constexpr int premultiplied = ncclNumOps;

int ask(ncclResult_t (*question)(ncclComm_t, int*), ncclComm_t comm) {
  int answer = -1;
  CHECK(question(comm, &answer) == ncclSuccess);
  return answer;
}

struct Problem {
  Kind kind;
  ncclDataType_t type;
  int op;
  size_t count;
  int size;
  int root;
  bool is_in_place;
  uint64_t seed;

  [[nodiscard]] size_t block() const { return count * model::size_of(type); }
  [[nodiscard]] Bytes scalar_of(int rank) const {
    return model::random_elements(type, 1, ~seed - rank);
  }

  [[nodiscard]] Bytes input_of(int rank) const {
    const bool is_for_each = kind == reduce_scatter || kind == all_to_all || kind == scatter;
    return model::random_elements(type, count * (is_for_each ? size : 1), seed + rank);
  }

  [[nodiscard]] Bytes part(const Bytes& all, int rank) const {
    return {all.begin() + rank * block(), all.begin() + (rank + 1) * block()};
  }

  [[nodiscard]] Bytes output_of(int rank) const {
    if ((kind == reduce || kind == gather) && rank != root) return {};
    if (kind == broadcast) return input_of(root);
    if (kind == scatter) return part(input_of(root), rank);
    if (kind == ring) return input_of((rank + size - 1) % size);
    std::vector<Bytes> parts;
    Bytes joined;
    for (int from = 0; from < size; ++from) {
      const bool is_split = kind == reduce_scatter || kind == all_to_all;
      parts.push_back(is_split ? part(input_of(from), rank) : input_of(from));
      joined.insert(joined.end(), parts.back().begin(), parts.back().end());
      if (op != premultiplied) continue;
      Bytes scalars;
      for (const Bytes one = scalar_of(from); scalars.size() < block();) {
        scalars.insert(scalars.end(), one.begin(), one.end());
      }
      parts.back() = model::reduce(type, ncclProd, {parts.back(), scalars});
    }
    if (kind > reduce_scatter) return joined;
    return model::reduce(type, op == premultiplied ? ncclSum : ncclRedOp_t(op), parts);
  }
};

// One rank's call. Its buffers end in a guard.
class Attempt {
 public:
  Attempt(const Problem& problem, ncclComm_t comm)
      : it_(problem),
        comm_(comm),
        rank_(ask(ncclCommUserRank, comm)),
        input_(it_.input_of(rank_)),
        expected_(it_.output_of(rank_)) {
    // In place, the smaller buffer is this rank's block of the larger.
    const bool is_in_place = it_.is_in_place && it_.kind != ring;
    const size_t offset = is_in_place ? rank_ * it_.block() : 0;
    send_at_ = input_.size() < expected_.size() ? offset : 0;
    receive_at_ = !is_in_place ? (input_.size() / 8 + 1) * 8
                  : expected_.size() < input_.size() && !expected_.empty() ? offset
                                                                           : 0;
    memory_.assign(std::max(send_at_ + input_.size(), receive_at_ + expected_.size()) + 8, 0xa5);
    std::ranges::copy(input_, &memory_[send_at_]);
    before_ = memory_;
  }

  ncclResult_t post() {
    auto op = static_cast<ncclRedOp_t>(it_.op);
    if (it_.op == premultiplied) {
      ncclRedOpCreatePreMulSum(&op, it_.scalar_of(rank_).data(), it_.type, ncclScalarHostImmediate,
                               comm_);
    }
    const ncclResult_t result = call(&memory_[send_at_], &memory_[receive_at_], op);
    if (it_.op == premultiplied) ncclRedOpDestroy(op, comm_);
    return result;
  }

  void check() {
    INFO("kind ", int{it_.kind}, ", type ", int{it_.type}, ", op ", it_.op, ", count ", it_.count,
         ", rank ", rank_, " of ", it_.size, ", root ", it_.root, ", in place ", it_.is_in_place);
    std::ranges::copy(expected_, &before_[receive_at_]);
    CHECK(memory_ == before_);
  }

 private:
  ncclResult_t call(const void* in, void* out, ncclRedOp_t op) const {
    const auto [kind, type, unused_op, count, size, root, is_in_place, seed] = it_;
    switch (kind) {
      case all_reduce:
        return ncclAllReduce(in, out, count, type, op, comm_, nullptr);
      case reduce:
        return ncclReduce(in, out, count, type, op, root, comm_, nullptr);
      case reduce_scatter:
        return ncclReduceScatter(in, out, count, type, op, comm_, nullptr);
      case broadcast:
        return is_in_place ? ncclBcast(out, count, type, root, comm_, nullptr)
                           : ncclBroadcast(in, out, count, type, root, comm_, nullptr);
      case all_gather:
        return ncclAllGather(in, out, count, type, comm_, nullptr);
      case all_to_all:
        return ncclAlltoAll(in, out, count, type, comm_, nullptr);
      case gather:
        return ncclGather(in, out, count, type, root, comm_, nullptr);
      case scatter:
        return ncclScatter(in, out, count, type, root, comm_, nullptr);
      default:
        ncclGroupStart();
        ncclSend(in, count, type, (rank_ + 1) % size, comm_, nullptr);
        ncclRecv(out, count, type, (rank_ + size - 1) % size, comm_, nullptr);
        return ncclGroupEnd();
    }
  }

  const Problem& it_;
  ncclComm_t comm_;
  int rank_;
  Bytes input_, expected_, memory_, before_;
  size_t send_at_, receive_at_;
};

void solve(const Problem& problem, std::span<const ncclComm_t> comms) {
  std::vector<Attempt> attempts;
  for (ncclComm_t comm : comms) attempts.emplace_back(problem, comm);
  if (comms.size() > 1) ncclGroupStart();
  for (Attempt& attempt : attempts) CHECK(attempt.post() == ncclSuccess);
  if (comms.size() > 1) CHECK(ncclGroupEnd() == ncclSuccess);
  for (Attempt& attempt : attempts) attempt.check();
}

}  // namespace

void check_every_call(std::span<const ncclComm_t> comms, unsigned seed) {
  std::mt19937_64 random(seed);
  const int size = ask(ncclCommCount, comms[0]);
  for (int kind = 0; kind < kinds; ++kind) {
    for (int type = 0; type < ncclNumTypes; ++type) {
      for (int op = 0; op <= (kind <= reduce_scatter ? premultiplied : 0); ++op) {
        for (const bool is_in_place : {false, true}) {
          // A few pass the size at which an allreduce changes its method.
          const size_t count = random() % (random() % 32 == 0 ? 1500 : 12);
          const int root = static_cast<int>(random() % size);
          solve({Kind(kind), ncclDataType_t(type), op, count, size, root, is_in_place, random()},
                comms);
        }
      }
    }
  }
}

void check_large_calls(std::span<const ncclComm_t> comms, size_t bytes) {
  const int size = ask(ncclCommCount, comms[0]);
  for (int kind = 0; kind < kinds; ++kind) {
    const bool is_one_block =
        kind == all_reduce || kind == reduce || kind == broadcast || kind == ring;
    const size_t count = bytes / 8 / (is_one_block ? 1 : size) + 3;
    const ncclDataType_t type = kind % 2 == 0 ? ncclFloat64 : ncclInt64;
    solve({Kind(kind), type, ncclSum, count, size, size / 2, (kind + size) % 2 == 0, bytes}, comms);
  }
  // Every type, for more than one round. Over the sizes, each meets every reduction.
  for (int type = 0; type < ncclNumTypes; ++type) {
    const auto kind = std::array{all_reduce, reduce, reduce_scatter}[(type + size / 2) % 3];
    const size_t count =
        150'001 / model::size_of(ncclDataType_t(type)) / (kind == reduce_scatter ? size : 1);
    const int op = (type + size) % (premultiplied + 1);
    solve({kind, ncclDataType_t(type), op, count, size, 0, type % 2 == 0, bytes}, comms);
  }
}

void check_split(std::span<const ncclComm_t> comms) {
  const int size = ask(ncclCommCount, comms[0]);
  std::vector<ncclComm_t> parts(comms.size());
  ncclGroupStart();
  for (size_t i = 0; i < comms.size(); ++i) {
    const int rank = ask(ncclCommUserRank, comms[i]);
    ncclCommSplit(comms[i], rank % 2, -rank, &parts[i], nullptr);
  }
  REQUIRE(ncclGroupEnd() == ncclSuccess);

  std::vector<int> ranks(comms.size());
  std::vector members(comms.size(), std::vector<int>(size, -1));
  ncclGroupStart();
  for (size_t i = 0; i < comms.size(); ++i) {
    ranks[i] = ask(ncclCommUserRank, comms[i]);
    ncclAllGather(&ranks[i], members[i].data(), 1, ncclInt, parts[i], nullptr);
  }
  CHECK(ncclGroupEnd() == ncclSuccess);
  for (size_t i = 0; i < comms.size(); ++i) {
    std::vector<int> expected;
    for (int rank = size - 1; rank >= 0; --rank) {
      if (rank % 2 == ranks[i] % 2) expected.push_back(rank);
    }
    expected.resize(size, -1);
    CHECK(members[i] == expected);
    ncclCommDestroy(parts[i]);
  }
  solve({all_reduce, ncclInt32, ncclSum, 5, size, 0, false, 1}, comms);
}
