/* Two plugins, each with a static latebind of its own, and the host that passes handles between
 * them.
 *
 *   host FIRST SECOND share                  objects made in one copy are used in the other
 *   host FIRST SECOND select ONE OTHER       the copies select different MPIs
 *   host FIRST SECOND info BEFORE AFTER      the first has no MPI, and makes an info object between
 *                                            two selections in the second
 *   host FIRST SECOND alone                  the first's MPI_Init fails, and the second goes on */
#include <latebind/mpi_table.h>

#ifdef PLUGIN

const latebind_mpi_table* table(void) { return latebind_get_mpi_table(); }

const char* select_mpi(const char* selection) {
  latebind_set_selection(latebind_mpi(), selection);
  return latebind_get_report(latebind_mpi())->text;
}

#else

#  include <dlfcn.h>
#  include <stdio.h>
#  include <string.h>

typedef const latebind_mpi_table* Mpi;

static Mpi table_of(void* plugin) { return ((Mpi(*)(void))dlsym(plugin, "table"))(); }

static void select_in(void* plugin, const char* selection) {
  puts(((const char* (*)(const char*))dlsym(plugin, "select_mpi"))(selection));
}

static void share(Mpi first, Mpi second) {
  latebind_MPI_Comm comms[2];
  latebind_MPI_Request request;
  int keys[2];
  int flag = 0;
  int sent = 42;
  int received = 0;
  void* value = NULL;
  first->MPI_Init(NULL, NULL);
  second->MPI_Initialized(&flag);
  printf("initialised %d\n", flag);

  first->MPI_Comm_dup(LATEBIND_MPI_COMM_SELF, &comms[0]);
  second->MPI_Comm_dup(LATEBIND_MPI_COMM_SELF, &comms[1]);
  const int number = first->MPI_Comm_toint(comms[0]);
  second->MPI_Comm_toint(comms[1]);
  printf("same communicator %d\n", second->MPI_Comm_fromint(number) == comms[0]);

  first->MPI_Irecv(&received, 1, LATEBIND_MPI_INT, 0, 0, comms[1], &request);
  second->MPI_Send(&sent, 1, LATEBIND_MPI_INT, 0, 0, comms[1]);
  second->MPI_Wait(&request, NULL);
  printf("received %d\n", received);

  first->MPI_Comm_create_keyval(NULL, NULL, &keys[0], NULL);
  second->MPI_Comm_create_keyval(NULL, NULL, &keys[1], NULL);
  first->MPI_Comm_set_attr(comms[0], keys[0], "first");
  second->MPI_Comm_set_attr(comms[0], keys[1], "second");
  second->MPI_Comm_get_attr(comms[0], keys[0], &value, &flag);
  printf("attribute %s\n", (const char*)value);
  second->MPI_Finalize();
}

int main(int argc, char** argv) {
  void* first = dlopen(argv[1], RTLD_NOW);
  void* second = dlopen(argv[2], RTLD_NOW);
  if (argc < 4 || !first || !second) return 2;
  if (strcmp(argv[3], "select") == 0) {
    select_in(first, argv[4]);
    select_in(second, argv[5]);
    return 0;
  }
  if (strcmp(argv[3], "info") == 0) {
    latebind_MPI_Info info;
    select_in(first, "none");
    select_in(second, argv[4]);
    printf("made %d\n", table_of(first)->MPI_Info_create(&info) == 0);
    select_in(second, argv[5]);
    return 0;
  }
  Mpi owner = table_of(first);
  Mpi other = table_of(second);
  if (strcmp(argv[3], "share") == 0) {
    share(owner, other);
  } else {
    int size = 0;
    owner->MPI_Init(NULL, NULL);
    other->MPI_Comm_size(LATEBIND_MPI_COMM_WORLD, &size);
    printf("size %d\n", size);
  }
  return 0;
}

#endif
