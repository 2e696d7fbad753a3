# The test gives it served.c and subprojects/latebind.wrap.
project('subproject', 'c', meson_version: '>= 0.63')

foreach name, is_static : {'app': false, 'static_app': true}
  nccl = dependency('latebind-nccl', static: is_static)
  blas = dependency('latebind-blas', static: is_static)
  mpi = dependency('latebind-mpi', static: is_static)
  executable(name, 'served.c', dependencies: [nccl, blas, mpi])
endforeach
