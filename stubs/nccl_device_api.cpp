// The host's side of NCCL's device API, which programs bind whether they call it or not.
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

// These have no error to return.
#define ABORT(function) \
  EXPORTED void function() { log_and_abort(REASON(function)); }
ABORT(ncclLLA2ACalcSlots)
ABORT(ncclTeamCft)
ABORT(ncclTeamCftMultimem)
ABORT(ncclTeamLsa)
ABORT(ncclTeamRail)
ABORT(ncclTeamRankToLsa)
ABORT(ncclTeamRankToWorld)
ABORT(ncclTeamWorld)
