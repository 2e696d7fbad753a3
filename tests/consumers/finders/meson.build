# A project that has never heard of latebind.
project('finders', 'c')

executable('app', '../served.c', dependencies: [dependency('nccl'), dependency('cblas'), dependency('mpi')])
