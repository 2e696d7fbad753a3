// The host's side of NCCL's device API, which programs bind whether they call it or not.
#include "engines/nccl/communicator.hpp"
#include "nccl_stub.hpp"

using namespace latebind::detail;

#define EXPORTED extern "C" [[gnu::visibility("default")]]
#define REASON(function) #function " is of the device API, which needs a real NCCL"

#define REFUSE(function)                                                  \
  EXPORTED ncclResult_t function() {                                      \
    return nccl::builtin::remember({ncclInvalidUsage, REASON(function)}); \
  }
REFUSE(ncclCommQueryProperties)
REFUSE(ncclDevCommCreate)
REFUSE(ncclDevCommDestroy)
REFUSE(ncclGetCftDeviceLeInfo)
REFUSE(ncclGetLsaDevicePointer)
REFUSE(ncclGetLsaMultimemDevicePointer)
REFUSE(ncclGetMultimemDeviceLeInfo)
REFUSE(ncclGetMultimemDevicePointer)
REFUSE(ncclGetPeerDeviceLeInfo)
REFUSE(ncclGetPeerDevicePointer)
REFUSE(ncclGinBarrierCreateRequirement)
REFUSE(ncclGinInboxA2ACreateRequirement)
REFUSE(ncclGinOutboxCreateRequirement)
REFUSE(ncclLLA2ACreateRequirement)
REFUSE(ncclLsaBarrierCreateRequirement)

// ---- These have no error to return, and so give true answers ----

struct Team {
  int size, rank, stride;
};

// Empty for a bad communicator.
EXPORTED Team ncclTeamWorld(ncclComm_t handle) {
  try {
    const auto comm = nccl::builtin::Communicator::find_working(handle);
    return {comm->size, comm->rank, 1};
  } catch (const nccl::builtin::Error&) {
  } catch (const std::exception&) {
  }
  return {};
}

// No rank can reach another's memory, so each is alone in those teams, and one rail has them all.
EXPORTED Team ncclTeamLsa() { return {1, 0, 1}; }
EXPORTED Team ncclTeamCft() { return ncclTeamLsa(); }
EXPORTED Team ncclTeamCftMultimem() { return ncclTeamLsa(); }
EXPORTED Team ncclTeamRail(ncclComm_t comm) { return ncclTeamWorld(comm); }

EXPORTED int ncclTeamRankToLsa(ncclComm_t, Team team, int rank) {
  return team.stride * (rank - team.rank);
}

EXPORTED int ncclTeamRankToWorld(ncclComm_t comm, Team team, int rank) {
  return ncclTeamWorld(comm).rank + ncclTeamRankToLsa(comm, team, rank);
}

// A slot holds 8 bytes.
EXPORTED int ncclLLA2ACalcSlots(int elements, int bytes) { return (bytes + 7) / 8 * elements; }
