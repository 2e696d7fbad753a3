/* Calls that hang or crash some providers in a process with no launcher. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void print_universe(int (*get)(MPI_Comm, int, void*, int*), const char* end) {
  int* size = NULL;
  int is_set = -1;
  get(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &size, &is_set);
  printf(is_set ? "%2$d%1$s" : "unset%1$s", end, is_set ? *size : 0);
}

static void use_tools(void) {
  char name[256] = "";
  int length = sizeof(name);
  int count = 0;
  int unused = 0;
  MPI_Datatype datatype;
  MPI_T_enum values;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &unused) != MPI_SUCCESS) return;
  MPI_T_cvar_get_num(&count);
  for (int i = 0; i < count && name[0] == '\0'; ++i) {
    MPI_T_cvar_get_info(i, name, &length, &unused, &datatype, &values, NULL, NULL, &unused,
                        &unused);
  }
  if (MPI_T_finalize() == MPI_SUCCESS && name[0] != '\0') puts("named");
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "again") == 0) {
    use_tools();
    use_tools();
    if (MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED) puts("not initialised");
  }
  MPI_Init(NULL, NULL);
  if (strcmp(argv[1], "universe") == 0) {
    print_universe(MPI_Comm_get_attr, " ");
    print_universe(MPI_Attr_get, "\n");
  }
  MPI_Finalize();
  if (strcmp(argv[1], "late") == 0) use_tools();
  return 0;
}
