asked = get_option('nccl_header_version').strip()
announced = {}
foreach minor : range(7, 33)
  foreach patch : range(100)
    version = '2.@0@.@1@'.format(minor, patch)
    if version in [asked, asked + '.0']
      code = (minor > 8 ? 20000 : 2000) + 100 * minor + patch
      announced = {'version': version, 'minor': minor, 'patch': patch, 'code': code}
    endif
  endforeach
endforeach
if announced == {}
  error('nccl_header_version is "@0@". It must be a version from 2.7 to 2.32, such as 2.18.5.'.format(asked))
endif

nccl_header_version = announced['version']
nccl_header = configure_file(input: 'nccl.h.in', output: 'nccl.h', configuration: announced)
