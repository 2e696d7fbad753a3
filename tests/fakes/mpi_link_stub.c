/* A library with the standard ABI that is only for linking, as the MPI Forum's stubs are. */
#include <stdlib.h>

#define ABORTS(name)                \
  int MPI_##name(void) { abort(); } \
  int PMPI_##name(void) { abort(); }

ABORTS(Abi_get_version)
ABORTS(Comm_call_errhandler)
ABORTS(Comm_size)
ABORTS(Error_class)
ABORTS(Error_string)
ABORTS(Finalized)
ABORTS(Get_library_version)
ABORTS(Init)
ABORTS(Initialized)
