// The functions that do not follow from the kinds of their parameters.
#pragma once

#include "mpi/arguments.hpp"

namespace latebind::detail::mpi {

template <class Abi>
struct ByHand {
  static int MPI_Init(int* argc, char*** argv) {
    const Provider& provider = current_provider();
    return provider.finish_init(call_native(provider, index_of("MPI_Init"), argc, argv));
  }
  static int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
    const Provider& provider = current_provider();
    return provider.finish_init(call_native(provider, index_of("MPI_Init_thread"), argc, argv,
                                            ThreadLevel<Abi>(provider, required),
                                            ThreadLevelOut<Abi>(provider, provided)));
  }

  // The program speaks to latebind's ABI, whatever the provider implements.
  static int MPI_Get_version(int* version, int* subversion) {
    return get_version(version, subversion);
  }
  static int MPI_Abi_get_version(int* version, int* subversion) {
    return get_abi_version(version, subversion);
  }
  static int MPI_Error_class(int code, int* error_class) {
    return get_error_class(code, error_class);
  }

  // This is legal at any time, but Open MPI 4's aborts outside MPI_Init and MPI_Finalize.
  static int MPI_Error_string(int code, char* text, int* length) {
    const Provider& provider = current_provider();
    const int native = provider.is_running() ? provider.native_error(code) : -1;
    if (native < 0 || !text || !length) return name_error_class(code, text, length);
    provider.native<int(int, char*, int*)>(index_of("MPI_Error_string"))(native, text, length);
    return MPI_SUCCESS;
  }

  static double MPI_Wtime() { return current_provider().native<double()>(index_of("MPI_Wtime"))(); }
  static double MPI_Wtick() { return current_provider().native<double()>(index_of("MPI_Wtick"))(); }
};

}  // namespace latebind::detail::mpi
