asked = get_option('nccl_header_version').strip()
parts = asked.split('.')
parts += parts.length() == 2 ? ['0'] : []
# Meson has no patterns, and to_int() stops with an error of its own.
numbers = {}
foreach number : range(100)
  numbers += {number.to_string(): number}
endforeach
minor = parts.length() == 3 and parts[0] == '2' ? numbers.get(parts[1], 0) : 0
if minor < 7 or minor > 32 or parts[2] not in numbers
  error('nccl_header_version is "@0@". It must be a version from 2.7 to 2.32, such as 2.18.5.'.format(asked))
endif

nccl_header_version = '.'.join(parts)
patch = numbers[parts[2]]
announced = {'minor': minor, 'patch': patch, 'code': (minor > 8 ? 20000 : 2000) + 100 * minor + patch}
nccl_header = configure_file(input: 'nccl.h.in', output: 'nccl.h', configuration: announced)
