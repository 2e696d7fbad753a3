/* Open MPI's header of extensions, as far as programs use it to ask about CUDA. */
#ifndef LATEBIND_MPI_EXT_H
#define LATEBIND_MPI_EXT_H

#include "mpi.h"

/* Support is possible. Only MPIX_Query_cuda_support() knows whether the loaded MPI has it. */
#undef MPIX_CUDA_AWARE_SUPPORT
#define MPIX_CUDA_AWARE_SUPPORT 1

#endif
