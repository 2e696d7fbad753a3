// Where MPI lives.
#include "mpi/api.hpp"

#include "config.hpp"
#include "mpi/unserved.hpp"

namespace latebind::detail::mpi {
namespace {

constexpr loader::Provider providers[] = {
    {.name = "openmpi",
     .sonames = "libmpi.so.40",
     .markers = "ompi_mpi_comm_world opal_init",
     .variables = "MPI_HOME MPICC EBROOTOPENMPI",
     .system_subfolders = "openmpi/lib",
     .usual_prefixes = "/opt/openmpi* /opt/amazon/openmpi /opt/hpcx/ompi /usr/local/mpi"},
    {.name = "intel",
     .sonames = "libmpi.so.12",
     .markers = "I_MPI_PW_Sched_yield",
     .variables = "MPI_HOME MPICC I_MPI_ROOT",
     .prefix_subfolders = "lib/release",
     .usual_prefixes = "/opt/intel/oneapi/mpi/latest"},
    // Any maker's libmpi_abi is sought under this last entry, so that native libraries come first.
    {.name = "mpich",
     .sonames = "libmpi.so.12 libmpich.so.12 libmpi_cray.so.12 libmpi_abi.so.1",
     .markers = "MPIR_Dup_fn MPIR_Err_create_code",
     .variables = "MPI_HOME MPICC EBROOTMPICH",
     .system_subfolders = "mpich/lib",
     .usual_prefixes = "/opt/mpich*"},
};

constexpr loader::Catalog catalog{
    .name = "mpi",
    .title = "MPI",
    .variable = "LATEBIND_MPI",
    .default_selection = "auto,builtin",
    .how_to_install = "install Open MPI or MPICH",
    .providers = providers,
    .required_symbols =
        "MPI_Init MPI_Initialized MPI_Finalized MPI_Get_library_version "
        "MPI_Comm_call_errhandler MPI_Comm_size MPI_Error_class MPI_Error_string",
    .examiner = config::with_mpi ? &examiner : nullptr,
};

}  // namespace

constinit dispatch::Api api({catalog, function_names, &slots, make_unserved, &failing_calls,
                             fail_call});

}  // namespace latebind::detail::mpi
