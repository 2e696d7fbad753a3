/* Linked in front of MPICH, which has the functions for tool events but never raises one. */
#include <stddef.h>
#include <stdint.h>

enum { restricted = 1, signal_safe = 3, mpich_int = 0x4c000405, mpich_double = 0x4c00080b };

/* It calls back at the next level of safety. */
int MPI_T_event_register_callback(void* registration, int safety, int info, void* state,
                                  void (*on_event)(void*, void*, int, void*)) {
  on_event(&info, registration, safety + 1, state);
  return 0;
}

int MPI_T_event_set_dropped_handler(void* registration,
                                    void (*on_drop)(int64_t, void*, int, int, void*)) {
  on_drop(7, registration, 5, signal_safe, NULL);
  return 0;
}

int MPI_T_event_handle_free(void* registration, void* state, void (*on_free)(void*, int, void*)) {
  on_free(registration, restricted, state);
  return 0;
}

int MPI_T_event_get_info(int index, char* name, int* length, int* verbosity, int* datatypes,
                         void* offsets, int* count) {
  (void)index, (void)name, (void)length, (void)verbosity, (void)offsets;
  datatypes[0] = mpich_int;
  datatypes[1] = mpich_double;
  *count = 2;
  return 0;
}
