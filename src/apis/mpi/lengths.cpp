#include "apis/mpi/lengths.hpp"

#include "apis/mpi/binding.hpp"

namespace latebind::detail::mpi {
namespace {

int query(int (*Table::*function)(MPI_Comm, int*), MPI_Comm comm) {
  int answer = 0;
  if (comm != MPI_COMM_NULL) (current_table().*function)(comm, &answer);
  return answer;
}

bool is_inter(MPI_Comm comm) { return query(&Table::MPI_Comm_test_inter, comm) != 0; }

struct Degrees {
  int in = 0;
  int out = 0;
};

Degrees degrees_of(MPI_Comm comm) {
  const Table& mpi = current_table();
  Degrees degrees;
  int is_weighted = 0;
  switch (query(&Table::MPI_Topo_test, comm)) {
    case MPI_CART:
      degrees.in = degrees.out = 2 * query(&Table::MPI_Cartdim_get, comm);
      break;
    case MPI_GRAPH:
      mpi.MPI_Graph_neighbors_count(comm, query(&Table::MPI_Comm_rank, comm), &degrees.in);
      degrees.out = degrees.in;
      break;
    case MPI_DIST_GRAPH:
      mpi.MPI_Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &is_weighted);
      break;
    default:
      break;
  }
  return degrees;
}

}  // namespace

int local_size(MPI_Comm comm) { return query(&Table::MPI_Comm_size, comm); }

int peers(MPI_Comm comm) {
  return is_inter(comm) ? query(&Table::MPI_Comm_remote_size, comm) : local_size(comm);
}

int peers_of_root(int root, MPI_Comm comm) { return at_root(root, comm, peers(comm)); }

int sent_to(const void* send, MPI_Comm comm) { return send == MPI_IN_PLACE ? 0 : peers(comm); }

int at_root(int root, MPI_Comm comm, int length) {
  return root == (is_inter(comm) ? MPI_ROOT : query(&Table::MPI_Comm_rank, comm)) ? length : 0;
}

int sources(MPI_Comm comm) { return degrees_of(comm).in; }
int destinations(MPI_Comm comm) { return degrees_of(comm).out; }

}  // namespace latebind::detail::mpi
