// A framework in miniature: sums a matrix over all ranks by the best route that the machine offers,
// then squares it. There is no #ifdef, and the three C headers are latebind's.
#include <cblas.h>
#include <mpi.h>
#include <nccl.h>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <latebind/latebind.hpp>

#include "gpu.hpp"

namespace {

constexpr int order = 2;
using Matrix = std::array<float, size_t{order} * order>;

struct World {
  bool has_mpi = false;
  int rank = 0;
  int size = 1;
};

void require(bool has_worked, const char* explanation) {
  if (has_worked) return;
  std::fprintf(stderr, "allreduce: %s\n", explanation);
  std::exit(1);
}

void check(ncclResult_t result) { require(result == ncclSuccess, ncclGetErrorString(result)); }

World join_world() {
  World world;
  world.has_mpi = latebind::mpi().available() && MPI_Init(nullptr, nullptr) == MPI_SUCCESS;
  if (world.has_mpi) {
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
  }
  return world;
}

// NCCL wants a GPU for each rank, and all ranks must take the same route.
bool can_all_use_nccl(const World& world) {
  int can = latebind::nccl().available() && gpu::count() >= world.size && gpu::select(world.rank);
  if (world.has_mpi) MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return can != 0;
}

void sum_with_nccl(const World& world, Matrix& matrix) {
  ncclUniqueId id;
  if (world.rank == 0) check(ncclGetUniqueId(&id));
  if (world.has_mpi) MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t comm = nullptr;
  void* buffer = nullptr;
  check(ncclCommInitRank(&comm, world.size, id, world.rank));
  check(ncclMemAlloc(&buffer, sizeof(matrix)));
  require(gpu::copy(buffer, matrix.data(), sizeof(matrix)), "cannot copy to the GPU");
  check(ncclAllReduce(buffer, buffer, matrix.size(), ncclFloat, ncclSum, comm, nullptr));
  require(gpu::copy(matrix.data(), buffer, sizeof(matrix)), "cannot copy from the GPU");
  check(ncclMemFree(buffer));
  check(ncclCommDestroy(comm));
}

// This and `square` return what served them.
const char* sum(const World& world, Matrix& matrix) {
  if (can_all_use_nccl(world)) {
    sum_with_nccl(world, matrix);
    return "NCCL";
  }
  if (!world.has_mpi) return "this process alone";
  MPI_Allreduce(MPI_IN_PLACE, matrix.data(), order * order, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  return "MPI";
}

const char* square(const Matrix& a, Matrix& product) {
  if (latebind::blas().available()) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, order, order, order, 1, a.data(), order,
                a.data(), order, 0, product.data(), order);
    return "BLAS";
  }
  product = {a[0] * a[0] + a[1] * a[2], a[0] * a[1] + a[1] * a[3],  //
             a[2] * a[0] + a[3] * a[2], a[2] * a[1] + a[3] * a[3]};
  return "the program's own arithmetic";
}

void print(const char* label, const Matrix& m, const char* server) {
  std::printf("%s = [%g %g; %g %g], by %s\n", label, m[0], m[1], m[2], m[3], server);
}

}  // namespace

int main() {
  const World world = join_world();
  Matrix matrix{1, 2, 3, 4};
  for (float& element : matrix) element *= static_cast<float>(world.rank + 1);

  Matrix product{};
  const char* summed_by = sum(world, matrix);
  const char* multiplied_by = square(matrix, product);

  if (world.rank == 0) {
    std::printf("ranks = %d\n", world.size);
    print("sum", matrix, summed_by);
    print("square", product, multiplied_by);
    std::puts("\nWhy:");
    for (const latebind::Api api : {latebind::nccl(), latebind::mpi(), latebind::blas()}) {
      std::puts(api.available() ? api.report().summary : api.report().text);
    }
    if (latebind::nccl().available() && gpu::count() < world.size) {
      std::printf("NCCL needs a GPU for each rank, and there are %d\n", gpu::count());
    }
  }
  if (world.has_mpi) MPI_Finalize();
}
