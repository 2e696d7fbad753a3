// Times the built-in NCCL's allreduce and the MPI's own in turns. Rank 0 prints, for each size, the
// bytes, the MPI's microseconds and the median ratio of our time to its.
#include <mpi.h>
#include <nccl.h>
#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

double seconds_for(int repeats, const auto& call) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; ++i) call();
  return (MPI_Wtime() - start) / repeats;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main() {
  int rank = 0;
  int size = 0;
  ncclUniqueId id{};
  ncclComm_t comm = nullptr;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, MPI_COMM_WORLD);
  if (ncclCommInitRank(&comm, size, id, rank) != ncclSuccess) return 1;

  for (const int bytes :
       {8, 64, 512, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 8 << 20, 64 << 20}) {
    const int count = bytes / sizeof(float);
    const std::vector<float> input(count, 1);
    std::vector<float> output(count);
    const int repeats = std::clamp((32 << 20) / bytes, 1, 10'000 / size / size);
    std::vector<double> times;
    std::vector<double> ratios;
    for (int round = 0; round < 15; ++round) {
      times.push_back(seconds_for(repeats, [&] {
        MPI_Allreduce(input.data(), output.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
      }));
      output.back() = 0;
      const double ours = seconds_for(repeats, [&] {
        ncclAllReduce(input.data(), output.data(), count, ncclFloat, ncclSum, comm, nullptr);
      });
      if (output.back() != static_cast<float>(size)) return 1;
      ratios.push_back(ours / times.back());
    }
    if (rank == 0) std::printf("%d %.2f %.2f\n", bytes, median(times) * 1e6, median(ratios));
  }
  return MPI_Finalize();
}
