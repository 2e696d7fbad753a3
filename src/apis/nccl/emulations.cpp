#include "apis/nccl/adapters.hpp"

#include "apis/cuda/allocation.hpp"
#include "engines/nccl/datatypes.hpp"

namespace latebind::detail::nccl {
namespace {

// ---- Collectives that NCCL itself expands into grouped sends and receives ----

// The exchange of equal blocks between this rank and its peers. It keeps the first error.
class GroupedBlocks {
 public:
  GroupedBlocks(size_t count, ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
      : count_(count), datatype_(datatype), comm_(comm), stream_(stream) {
    result_ = nccl_.ncclCommCount(comm, &size);
    if (result_ == ncclSuccess) result_ = nccl_.ncclCommUserRank(comm, &rank);
    require(is_datatype(datatype));
  }

  void require(bool condition) {
    if (result_ == ncclSuccess && !condition) result_ = ncclInvalidArgument;
  }

  // `post` calls send and receive. The group is closed even after an error.
  ncclResult_t run(const auto& post) {
    if (result_ != ncclSuccess || count_ == 0) return result_;
    if (const auto started = nccl_.ncclGroupStart(); started != ncclSuccess) return started;
    post();
    const ncclResult_t ended = nccl_.ncclGroupEnd();
    return is_ok() ? ended : result_;
  }

  void send(const void* blocks, int block, int peer) {
    if (!is_ok()) return;
    const void* start = static_cast<const char*>(blocks) + offset_of(block);
    result_ = nccl_.ncclSend(start, count_, datatype_, peer, comm_, stream_);
  }

  void receive(void* blocks, int block, int peer) {
    if (!is_ok()) return;
    void* start = static_cast<char*>(blocks) + offset_of(block);
    result_ = nccl_.ncclRecv(start, count_, datatype_, peer, comm_, stream_);
  }

  int size = 0;
  int rank = 0;

 private:
  [[nodiscard]] bool is_ok() const { return result_ == ncclSuccess || result_ == ncclInProgress; }
  [[nodiscard]] size_t offset_of(int block) const { return block * count_ * size_of(datatype_); }

  const Table& nccl_ = current().table;
  size_t count_;
  ncclDataType_t datatype_;
  ncclComm_t comm_;
  cudaStream_t stream_;
  ncclResult_t result_;
};

ncclResult_t all_to_all(const void* send, void* receive, size_t count, ncclDataType_t datatype,
                        ncclComm_t comm, cudaStream_t stream) {
  GroupedBlocks blocks(count, datatype, comm, stream);
  return blocks.run([&] {
    for (int peer = 0; peer < blocks.size; ++peer) {
      blocks.send(send, peer, peer);
      blocks.receive(receive, peer, peer);
    }
  });
}

ncclResult_t gather(const void* send, void* receive, size_t count, ncclDataType_t datatype,
                    int root, ncclComm_t comm, cudaStream_t stream) {
  GroupedBlocks blocks(count, datatype, comm, stream);
  blocks.require(root >= 0 && root < blocks.size);
  return blocks.run([&] {
    blocks.send(send, 0, root);
    if (blocks.rank != root) return;
    for (int peer = 0; peer < blocks.size; ++peer) blocks.receive(receive, peer, peer);
  });
}

ncclResult_t scatter(const void* send, void* receive, size_t count, ncclDataType_t datatype,
                     int root, ncclComm_t comm, cudaStream_t stream) {
  GroupedBlocks blocks(count, datatype, comm, stream);
  blocks.require(root >= 0 && root < blocks.size);
  return blocks.run([&] {
    if (blocks.rank == root) {
      for (int peer = 0; peer < blocks.size; ++peer) blocks.send(send, peer, peer);
    }
    blocks.receive(receive, 0, root);
  });
}

// ---- Memory: what NCCL does when registration and its own allocator are turned off ----

ncclResult_t register_nothing(ncclComm_t comm, void*, size_t, void** handle) {
  if (comm == nullptr || handle == nullptr) return ncclInvalidArgument;
  *handle = nullptr;
  return ncclSuccess;
}

ncclResult_t deregister_nothing(ncclComm_t comm, void* handle) {
  return comm != nullptr && handle == nullptr ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t allocate(void** memory, size_t bytes) {
  return cuda::allocate(memory, bytes) ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t release(void* memory) {
  return cuda::release(memory) ? ncclSuccess : ncclUnhandledCudaError;
}

// ---- Initialisation. configs.cpp has refused what a config may not ask of this provider. ----

ncclResult_t init_rank_config(ncclComm_t* comm, int size, ncclUniqueId id, int rank,
                              ncclConfig_t* config) {
  if (config != nullptr && config->magic != NCCL_API_MAGIC) return ncclInvalidArgument;
  return current().table.ncclCommInitRank(comm, size, id, rank);
}

// Several ids only spread the ranks' first messages over several listeners. Every rank has the same
// ids in the same order, so all meet at the first.
ncclResult_t init_rank_scalable(ncclComm_t* comm, int size, int rank, int id_count,
                                ncclUniqueId* ids, ncclConfig_t* config) {
  if (ids == nullptr || id_count < 1 || id_count > size) return ncclInvalidArgument;
  return current().unchecked.ncclCommInitRankConfig(comm, size, ids[0], rank, config);
}

}  // namespace

void add_emulations(Binding& binding, bool uses_cuda) {
  Table& table = binding.table;
  const auto has = [&](const auto&... members) { return (binding.serves(members) && ...); };
  const auto fill = [&](auto& member, auto emulation) {
    if (!has(member)) binding.serve(member, emulation);
  };
  if (has(table.ncclSend, table.ncclRecv, table.ncclGroupStart, table.ncclGroupEnd,
          table.ncclCommCount, table.ncclCommUserRank)) {
    fill(table.ncclAlltoAll, all_to_all);
    fill(table.ncclGather, gather);
    fill(table.ncclScatter, scatter);
  }
  if (!has(table.ncclCommRegister)) {
    fill(table.ncclCommRegister, register_nothing);
    fill(table.ncclCommDeregister, deregister_nothing);
  }
  if (!has(table.ncclMemAlloc) && uses_cuda) {
    fill(table.ncclMemAlloc, allocate);
    fill(table.ncclMemFree, release);
  }
  if (has(table.ncclCommInitRankConfig)) {
    fill(table.ncclCommInitRankScalable, init_rank_scalable);
  } else {
    // Not marked as served: a program that asks wants its config honoured.
    table.ncclCommInitRankConfig = init_rank_config;
    table.ncclCommInitRankScalable = init_rank_scalable;
  }
}

}  // namespace latebind::detail::nccl
