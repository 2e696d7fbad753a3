/* Distributed arrays with blocks of 19, against the standard's rule for who owns an element. With
 * the argument `old`, it is a binary from the mpi.h in which 19 was also the default. */
#include <latebind/mpi_table.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { rows = 100, columns = 30, old_default = 19 };

typedef int Create(int, int, int, const int*, const int*, const int*, const int*, int, MPI_Datatype,
                   MPI_Datatype*);
typedef int CreateLarge(int, int, int, const MPI_Count*, const int*, const int*, const int*, int,
                        MPI_Datatype, MPI_Datatype*);
typedef int GetContents(MPI_Datatype, int, int, int, int*, MPI_Aint*, MPI_Datatype*);
Create latebind_MPI_Type_create_darray, latebind_PMPI_Type_create_darray;
CreateLarge latebind_MPI_Type_create_darray_c;
GetContents latebind_MPI_Type_get_contents;

static const int sizes[] = {rows, columns};
static const MPI_Count large_sizes[] = {rows, columns};
static const int how[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
static const int grid[] = {2, 2};

static int has_blocks(MPI_Datatype type, int rank, int order, int row_block, int column_block) {
  int all[rows * columns];
  int picked[rows * columns];
  int count = 0;
  int next = 0;
  MPI_Status status;
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  for (int i = 0; i < rows * columns; ++i) all[i] = i;
  MPI_Type_commit(&type);
  MPI_Sendrecv(all, 1, type, 0, 0, picked, rows * columns, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  MPI_Type_get_extent(type, &lower, &extent);
  MPI_Type_free(&type);
  for (int i = 0; i < rows * columns; ++i) {
    const int row = order == MPI_ORDER_C ? i / columns : i % rows;
    const int column = order == MPI_ORDER_C ? i % columns : i / rows;
    if (row / row_block % 2 * 2 + column / column_block != rank) continue;
    if (next == count || picked[next++] != i) return 0;
  }
  return next == count && lower == 0 && extent == sizeof(all);
}

/* `large` is used if `create` is null. */
static const char* outcome(Create* create, CreateLarge* large, const int* arguments, int row_block,
                           int column_block) {
  for (int i = 0; i < 8; ++i) {
    const int order = i < 4 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int code =
        create ? create(4, i % 4, 2, sizes, how, arguments, grid, order, MPI_INT, &type)
               : large(4, i % 4, 2, large_sizes, how, arguments, grid, order, MPI_INT, &type);
    if (code != MPI_SUCCESS) return "refused";
    if (!has_blocks(type, i % 4, order, row_block, column_block)) return "wrong";
  }
  return "right";
}

static void print_row_block(GetContents* get, int block) {
  const int arguments[] = {block, 20};
  int integers[12];
  MPI_Aint address = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Type_create_darray(4, 0, 2, sizes, how, arguments, grid, MPI_ORDER_FORTRAN, MPI_INT, &type);
  if (get(type, 12, 0, 1, integers, &address, &element) != MPI_SUCCESS) {
    puts("contents refused");
  } else {
    printf("contents %d\n", integers[7]);
  }
  MPI_Type_free(&type);
}

static void use_the_old_header(void) {
  /* The table's member at offset 1320. */
  Create* member = NULL;
  memcpy(&member, (const char*)latebind_get_mpi_table() + 1320, sizeof(member));
  Create* const forms[] = {latebind_MPI_Type_create_darray, latebind_PMPI_Type_create_darray,
                           member, NULL};
  for (int i = 0; i < 4; ++i) {
    CreateLarge* const large = latebind_MPI_Type_create_darray_c;
    printf("%s %s %s\n", outcome(forms[i], large, (int[]){19, 20}, 19, 20),
           outcome(forms[i], large, (int[]){7, 19}, 7, 19),
           outcome(forms[i], large, (int[]){7, 20}, 7, 20));
  }

  /* Blocks of 19 cannot cover 100 elements on two ranks, so this is the default. */
  int bytes = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  latebind_MPI_Type_create_darray(2, 0, 1, sizes, how + 1, (int[]){old_default}, grid, MPI_ORDER_C,
                                  MPI_CHAR, &type);
  MPI_Type_size(type, &bytes);
  MPI_Type_free(&type);
  printf("%d bytes\n", bytes);
  print_row_block(latebind_MPI_Type_get_contents, MPI_DISTRIBUTE_DFLT_DARG);
}

static void use_this_header(void) {
  Create* const forms[] = {MPI_Type_create_darray, PMPI_Type_create_darray,
                           latebind_get_mpi_table()->MPI_Type_create_darray, NULL};
  const int usual = MPI_DISTRIBUTE_DFLT_DARG;
  for (int i = 0; i < 4; ++i) {
    CreateLarge* const large = MPI_Type_create_darray_c;
    printf("%s %s %s\n", outcome(forms[i], large, (int[]){19, usual}, 19, 15),
           outcome(forms[i], large, (int[]){usual, 19}, 1, 19),
           outcome(forms[i], large, (int[]){usual, usual}, 1, 15));
  }
  print_row_block(MPI_Type_get_contents, usual);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  if (strcmp(argv[1], "old") == 0) {
    use_the_old_header();
  } else if (strcmp(argv[1], "contents") == 0) {
    print_row_block(MPI_Type_get_contents, 19);
    print_row_block(latebind_MPI_Type_get_contents, 19);
  } else {
    use_this_header();
  }
  return MPI_Finalize();
}
