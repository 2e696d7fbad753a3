allreduce_example = executable(
  'allreduce', 'allreduce.cpp',
  cpp_args: '-DLATEBIND_NO_CUDA_HEADERS',
  dependencies: [drop_in_dep['nccl'], drop_in_dep['blas'], drop_in_dep['mpi'], latebind_dep, system_deps],
  override_options: ['cpp_std=c++17'],
)
executable('verbs', 'verbs.c', dependencies: latebind_dep)
