/* MPI as a table of function pointers. Its types and constants are those of our mpi.h under a
 * prefix (latebind_MPI_Comm, LATEBIND_MPI_COMM_WORLD), so a vendor's mpi.h can stand beside it.
 * The vendor's handles and constants mean nothing to this table. */
#ifndef LATEBIND_MPI_TABLE_H
#define LATEBIND_MPI_TABLE_H

#include "latebind/latebind.h"
#include "latebind/mpi_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct latebind_mpi_table {
#include "latebind/generated/mpi_members.h"
} latebind_mpi_table;

/* Loads MPI, without initialising it. No member is null. */
LATEBIND_PUBLIC const latebind_mpi_table* latebind_get_mpi_table(void);

#ifdef __cplusplus
}

namespace latebind {
inline const latebind_mpi_table& mpi_table() noexcept { return *latebind_get_mpi_table(); }
}  // namespace latebind
#endif

#endif
