// Making communicators: from an id, by splitting and by shrinking.
#include <set>

#include "engines/nccl/builtin.hpp"
#include "engines/nccl/device.hpp"
#include "engines/nccl/join_tasks.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

bool is_blocking(const ncclConfig_t* config, bool by_default) {
  if (config == nullptr) return by_default;
  require(config->magic == NCCL_API_MAGIC, ncclInvalidArgument,
          "the config must start from NCCL_CONFIG_INITIALIZER");
  return config->blocking == NCCL_CONFIG_UNDEF_INT ? by_default : config->blocking != 0;
}

ncclResult_t join_comm(ncclComm_t* handle, const Membership& membership, int device, bool blocks) {
  require(membership.rank >= 0 && membership.rank < membership.size, ncclInvalidArgument,
          "there is no rank ", membership.rank, " in a communicator of ", membership.size);
  return submit(
      make_join(handle, Communicator::create(device, blocks, membership.rank), membership));
}

void get_id(ncclUniqueId* id) { given(id) = Identity::create().write(); }

ncclResult_t init_with_config(ncclComm_t* handle, int size, ncclUniqueId id, int rank,
                              ncclConfig_t* config) {
  given(handle) = nullptr;
  return join_comm(handle, {Identity::read(id), rank, size}, cuda::current_device(),
                   is_blocking(config, true));
}

ncclResult_t init(ncclComm_t* handle, int size, ncclUniqueId id, int rank) {
  return init_with_config(handle, size, id, rank, nullptr);
}

ncclResult_t init_scalable(ncclComm_t* handle, int size, int rank, int id_count, ncclUniqueId* ids,
                           ncclConfig_t* config) {
  require(id_count > 0, ncclInvalidArgument, "there must be at least one id");
  Identity::discard_spares({&given(ids), static_cast<size_t>(id_count)});
  return init_with_config(handle, size, *ids, rank, config);
}

ncclResult_t init_all(ncclComm_t* handles, int size, const int* devices) {
  require(handles != nullptr && size > 0, ncclInvalidArgument, "there must be at least one rank");
  const Identity identity = Identity::create_local();
  start_group();
  // A failure fails the group, which still has to end.
  for (int rank = 0; rank < size; ++rank) {
    const int device = devices != nullptr ? devices[rank] : rank;
    const Membership membership{identity, rank, size};
    if (entry<join_comm>(&handles[rank], membership, device, true) != ncclSuccess) break;
  }
  return end_group();
}

ncclResult_t split_comm(ncclComm_t handle, int color, int key, ncclComm_t* part,
                        ncclConfig_t* config) {
  given(part) = nullptr;
  const Comm parent = Communicator::find_working(handle);
  const Comm made =
      Communicator::create(parent->device, is_blocking(config, parent->is_blocking), parent->rank);
  return submit(make_split(parent, color, key, part, made));
}

// Only the ranks that remain call it, and they need nothing of the parent, which may have failed.
ncclResult_t shrink(ncclComm_t handle, int* excluded, int excluded_count, ncclComm_t* shrunk,
                    ncclConfig_t* config, int flags) {
  given(shrunk) = nullptr;
  const Comm parent = Communicator::find(handle);
  require(parent->pending == 0 && parent->transport, ncclInvalidArgument,
          "the communicator is not ready");
  require(excluded != nullptr && excluded_count > 0, ncclInvalidArgument, "no rank is excluded");
  const std::set<int> outside(excluded, excluded + excluded_count);
  std::vector<int> members;
  for (int rank = 0; rank < parent->size; ++rank) {
    if (!outside.contains(rank)) members.push_back(rank);
  }
  require(std::ssize(members) == parent->size - excluded_count &&
              std::ranges::count(members, parent->rank) > 0,
          ncclInvalidArgument, "the excluded ranks must exist, differ, and not include the caller");
  if (flags == NCCL_SHRINK_ABORT) {
    parent->fail({ncclInvalidUsage, "the communicator was aborted by ncclCommShrink"}, true);
  }
  // An excluded rank never hears of the call, so each set of members counts for itself.
  Identity name = parent->identity.derive(~++parent->shrinks[members]);
  for (const int member : members) name = name.derive(member);
  const Membership membership = membership_among(*parent, members, name.token);
  const Comm made = Communicator::create(parent->device, is_blocking(config, parent->is_blocking),
                                         membership.rank);
  return submit(make_shrink(parent, std::move(members), shrunk, made, membership));
}

}  // namespace

void add_joining(Table& table) {
  table.ncclGetUniqueId = entry<get_id>;
  table.ncclCommInitRank = entry<init>;
  table.ncclCommInitRankConfig = entry<init_with_config>;
  table.ncclCommInitRankScalable = entry<init_scalable>;
  table.ncclCommInitAll = entry<init_all>;
  table.ncclCommSplit = entry<split_comm>;
  table.ncclCommShrink = entry<shrink>;
}

}  // namespace latebind::detail::nccl::builtin
