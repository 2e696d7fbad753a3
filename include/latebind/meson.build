public_include = include_directories('..')
header_folder = get_option('includedir') / 'latebind'

install_headers(
  'blas_table.h', 'latebind.h', 'latebind.hpp', 'linkage.h', 'mpi_table.h', 'mpi_types.h',
  'nccl_table.h', 'stub.h', 'stub.hpp',
  subdir: 'latebind',
)
install_subdir('compat', install_dir: header_folder)

compat_headers = {'nccl': 'nccl.h', 'blas': 'cblas.h', 'mpi': 'mpi.h'}
compat_include = {}
foreach api : apis
  compat_include += {api: include_directories('compat' / api)}
endforeach

subdir('generated')
