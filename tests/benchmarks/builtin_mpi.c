/* Runs the case argv[1] at the size argv[2] on the built-in MPI, inside `measured`. A `copy` case
 * prints how many kilobytes it added to the process's peak memory. Exits with 1 on a wrong result.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define WORLD MPI_COMM_WORLD

static int size;
static int* sent;
static int* received;
static MPI_Request* requests;

/* Each queue is emptied from its far end. */
static void unexpected_messages(void) {
  for (int i = 0; i < size; ++i) MPI_Send(&sent[i], 1, MPI_INT, 0, i, WORLD);
  for (int i = size; i-- > 0;) MPI_Recv(&received[i], 1, MPI_INT, 0, i, WORLD, MPI_STATUS_IGNORE);
}

static void post_receives(void) {
  for (int i = 0; i < size; ++i) MPI_Irecv(&received[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
}

static void posted_receives(void) {
  post_receives();
  for (int i = size, index = 0; i-- > 0;) {
    MPI_Send(&sent[i], 1, MPI_INT, 0, i, WORLD);
    MPI_Waitany(size, requests, &index, MPI_STATUS_IGNORE);
  }
}

static void cancelled_receives(void) {
  MPI_Status status;
  post_receives();
  for (int i = 0, index = 0, is_cancelled = 0; i < size; ++i) {
    MPI_Cancel(&requests[i]);
    MPI_Waitany(size, requests, &index, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    received[index] = is_cancelled ? sent[i] : 0;
  }
}

static void attributes(void) {
  int* keys = calloc(size, sizeof(int));
  MPI_Comm copy = MPI_COMM_NULL;
  for (int i = 0; i < size; ++i) {
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[i], NULL);
    MPI_Comm_set_attr(WORLD, keys[i], &sent[i]);
  }
  MPI_Comm_dup(WORLD, &copy);
  for (int i = 0, is_set = 0; i < size; ++i) {
    const int* value = NULL;
    MPI_Comm_get_attr(copy, keys[i], &value, &is_set);
    received[i] = *value;
    MPI_Comm_delete_attr(WORLD, keys[i]);
  }
  MPI_Comm_free(&copy);
  free(keys);
}

static void info_keys(void) {
  char key[16];
  char value[16];
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (int i = 0; i < size; ++i) {
    snprintf(key, sizeof(key), "%d", sent[i]);
    MPI_Info_set(info, key, key);
  }
  for (int i = 0, is_set = 0; i < size; ++i) {
    snprintf(key, sizeof(key), "%d", sent[i]);
    MPI_Info_get(info, key, sizeof(value) - 1, value, &is_set);
    received[i] = (int)strtol(value, NULL, 10);
    MPI_Info_delete(info, key);
  }
  MPI_Info_free(&info);
}

static void copy_to_posted_receive(void) {
  MPI_Irecv(received, size, MPI_INT, 0, 0, WORLD, requests);
  MPI_Send(sent, size, MPI_INT, 0, 0, WORLD);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void copy_from_started_send(void) {
  MPI_Isend(sent, size, MPI_INT, 0, 0, WORLD, requests);
  MPI_Recv(received, size, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void copy_by_exchange(void) {
  MPI_Sendrecv(sent, size, MPI_INT, 0, 0, received, size, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(received, size, MPI_INT, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void copy_with_gaps(void) {
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(size / 2, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  for (int i = 0; i < 2; ++i) {
    MPI_Allgather(sent + i, 1, every_other, received + i, 1, every_other, WORLD);
  }
}

__attribute__((noinline)) void measured(const char* name) {
#define CASE(function) \
  if (strcmp(name, #function) == 0) function()
  CASE(unexpected_messages);
  CASE(posted_receives);
  CASE(cancelled_receives);
  CASE(attributes);
  CASE(info_keys);
  CASE(copy_to_posted_receive);
  CASE(copy_from_started_send);
  CASE(copy_by_exchange);
  CASE(copy_with_gaps);
}

static long peak_kilobytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  size = (int)strtol(argv[2], NULL, 10);
  sent = calloc(size, sizeof(int));
  received = calloc(size, sizeof(int));
  requests = calloc(size, sizeof(MPI_Request));
  for (int i = 0; i < size; ++i) sent[i] = i + 1, received[i] = -1;
  MPI_Init(NULL, NULL);
  MPI_Bcast(sent, 1, MPI_INT, 0, WORLD);
  const long before = peak_kilobytes();
  measured(argv[1]);
  printf("%ld\n", peak_kilobytes() - before);
  return MPI_Finalize() || memcmp(sent, received, size * sizeof(int)) != 0;
}
