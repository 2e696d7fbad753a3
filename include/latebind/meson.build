public_include = include_directories('..')
header_folder = get_option('includedir') / 'latebind'

install_headers(
  'blas_table.h', 'complex_types.h', 'cublas_labels.h', 'cublas_lt_types.h', 'cublas_table.h',
  'cublas_types.h', 'cuda_types.h', 'lapack_table.h', 'latebind.h', 'latebind.hpp', 'library.h',
  'linkage.h', 'mpi_table.h', 'mpi_types.h', 'nccl_table.h', 'stub.h', 'stub.hpp',
  subdir: 'latebind',
)

subdir('compat/nccl')
compat_headers = {
  'nccl': [nccl_header],
  'blas': files('compat/blas/cblas.h'),
  'mpi': files('compat/mpi/mpi.h', 'compat/mpi/mpi-ext.h'),
  'cublas': files(
    'compat/cublas/cublas.h', 'compat/cublas/cublasLt.h', 'compat/cublas/cublasXt.h',
    'compat/cublas/cublas_api.h', 'compat/cublas/cublas_v2.h',
  ),
  'lapack': files('compat/lapack/lapack.h', 'compat/lapack/lapacke.h'),
}
compat_include = {}
foreach api : apis
  compat_include += {api: include_directories('compat' / api)}
  install_headers(compat_headers[api], subdir: 'latebind/compat' / api)
endforeach

subdir('generated')
