#include "dispatch/assembly.inc"

thunk_pool latebind_mpi_callbacks, 1024, latebind_serve, latebind_mpi_call_back
