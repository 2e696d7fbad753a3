public_include = include_directories('..')
header_folder = get_option('includedir') / 'latebind'

install_headers(
  'complex_types.h', 'cuda_types.h', 'latebind.h', 'latebind.hpp', 'library.h', 'linkage.h', 'stub.h',
  'stub.hpp',
  subdir: 'latebind',
)

subdir('compat/nccl')
configured_headers = {'nccl.h': nccl_header}

compat_headers = {}
compat_include = {}
foreach api : apis
  own = '../../src/apis' / api / 'include'
  folder = fs.is_dir(own) ? own : '.'
  foreach name : manifests[api]['headers']['public']
    install_headers(folder / name, subdir: 'latebind')
  endforeach
  headers = []
  foreach name : manifests[api]['headers']['drop_in']
    headers += name in configured_headers ? configured_headers[name] : files(folder / 'compat' / api / name)
  endforeach
  install_headers(headers, subdir: 'latebind/compat' / api)
  compat_headers += {api: headers}
  compat_include += {api: include_directories(folder / 'compat' / api)}
endforeach

subdir('generated')
