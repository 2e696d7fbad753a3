/* The calls that MPI 5 allows at any time, before MPI_Init and after MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>

static void ignore(MPI_Session* session, int* code, ...) { (void)session, (void)code; }

static const char* word_for(int code) {
  if (code == MPI_SUCCESS) return "done";
  return code == MPI_ERR_UNSUPPORTED_OPERATION ? "unsupported" : "failed";
}

static void call_all(void) {
  char text[MPI_MAX_ERROR_STRING];
  int number = 0;
  MPI_Info info = MPI_INFO_ENV;
  MPI_Errhandler handler = MPI_ERRORS_RETURN;
  const int created = MPI_Info_create(&info);
  printf("info %s %s", word_for(created), word_for(MPI_Info_set(info, "key", "value")));
  printf(" %s\n", info == MPI_INFO_NULL ? "null" : "made");
  MPI_Info_free(&info);
  printf("class %s\n", word_for(MPI_Add_error_class(&number)));
  printf("hardware %s\n", word_for(MPI_Get_hw_resource_info(&info)));
  printf("handler %s\n", word_for(MPI_Session_create_errhandler(ignore, &handler)));
  printf("free %s\n", word_for(MPI_Errhandler_free(&handler)));
  MPI_Error_string(MPI_ERR_INFO, text, &number);
  printf("text %s\n", text);
}

int main(void) {
  char text[MPI_MAX_ERROR_STRING];
  int added = 0;
  int number = 0;
  call_all();
  if (MPI_Init(NULL, NULL) || MPI_Add_error_class(&added) || MPI_Finalize()) return 1;
  call_all();
  MPI_Error_class(added, &number);
  MPI_Error_string(added, text, &number);
  return 0;
}
