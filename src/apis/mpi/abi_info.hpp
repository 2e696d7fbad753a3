#pragma once

#include "apis/mpi/api.hpp"

namespace latebind::detail::mpi {

// MPI_Abi_get_info, through the info functions of whichever table serves.
inline int get_abi_info(MPI_Info* info) {
  static_assert(sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8);
  const Table& mpi = *static_cast<const Table*>(api.table());
  int code = mpi.MPI_Info_create(info);
  for (const char* key : {"mpi_aint_size", "mpi_count_size", "mpi_offset_size"}) {
    if (code == MPI_SUCCESS) code = mpi.MPI_Info_set(*info, key, "8");
  }
  return code;
}

}  // namespace latebind::detail::mpi
