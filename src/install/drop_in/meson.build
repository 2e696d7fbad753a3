# One prefix for each API, laid out as the vendor's is.

drop_in_dep = {}
foreach api : apis
  names = manifests[api]['drop-in']
  drop_in = get_option('libdir') / 'latebind' / api

  install_headers(compat_headers[api], install_dir: drop_in / 'include')
  install_symlink('latebind', pointing_to: '../../..' / libdir_to_includedir / 'latebind', install_dir: drop_in / 'include')

  forwarders = static_library('latebind-' + api, forwarder_sources[api], install: true, install_dir: drop_in / 'lib', kwargs: part_options)
  products += forwarders
  drop_in_dep += {api: declare_dependency(include_directories: compat_include[api], link_with: forwarders)}

  libraries = ['liblatebind-' + api + '.a']
  # Under its own name the archive would answer -llatebind.
  foreach file, target : {'liblatebind.so.0': 'liblatebind.so.0', 'liblatebind-static.a': 'liblatebind.a'}
    install_symlink(file, pointing_to: '../../..' / target, install_dir: drop_in / 'lib')
    libraries += file
  endforeach
  also = {}
  other_apis = manifests[api].get('also links', {})
  foreach name, other : other_apis
    archive = 'liblatebind-' + other[0] + '.a'
    also += {name: archive}
    if archive not in libraries
      install_symlink(archive, pointing_to: '../..' / other[0] / 'lib' / archive, install_dir: drop_in / 'lib')
      libraries += archive
    endif
  endforeach
  scripts = {}
  foreach name : names['shared']
    # CMake takes a link to a longer name for a library with a soname, and links it by its path.
    # Otherwise it passes -lnccl, which the CUDA Toolkit's folder may answer first.
    file = 'lib' + name + '.so'
    scripts += {file + '.latebind': {'also': also.get(name, ''), 'latebind': 'liblatebind.so.0'}}
    install_symlink(file, pointing_to: file + '.latebind', install_dir: drop_in / 'lib')
    libraries += file
  endforeach
  foreach name : names['static']
    file = 'lib' + name + '.a'
    scripts += {file: {'also': also.get(name, ''), 'latebind': 'liblatebind-static.a ' + runtime_flags}}
    libraries += file
  endforeach
  foreach file, values : scripts
    # Two prefixes can have a file of one name.
    script = configure_file(input: 'linker_script.in', output: api + '-' + file, configuration: values + {'api': api})
    install_data(script, rename: file, install_dir: drop_in / 'lib')
  endforeach

  # For CPATH and LIBRARY_PATH. Were include/ and lib/ themselves on those, CMake would take them for
  # the compiler's own, and leave them out of its commands and of a program's RUNPATH.
  install_headers(compat_headers[api], install_dir: drop_in / 'link/include')
  install_symlink('latebind', pointing_to: '../../include/latebind', install_dir: drop_in / 'link/include')
  foreach file : libraries
    install_symlink(file, pointing_to: '../../lib' / file, install_dir: drop_in / 'link/lib')
  endforeach
  # Where GCC's own folders end in lib64, it puts only such a one ahead of them.
  install_symlink('lib64', pointing_to: 'lib', install_dir: drop_in / 'link')

  foreach package, told : manifests[api].get('packages', {})
    configure_file(
      input: 'vendor.pc.in',
      output: package + '.pc',
      configuration: {
        'package': package,
        'version': told[0].startswith('$') ? get_variable(told[0].substring(1)) : told[0],
        'library': package in names['shared'] ? package : names['shared'][0],
        'also_includes': package in other_apis ? ' -I${prefix}/../' + other_apis[package][0] + '/include' : '',
      },
      install_dir: drop_in / 'lib/pkgconfig',
    )
  endforeach
  foreach package, library : manifests[api].get('cmake packages', {})
    values = {
      'package': package,
      'library': library[0],
      'version': manifests[api]['packages'][library[0]][0],
      'apis': ' '.join([api] + other_apis.get(library[0], [])),
    }
    foreach file : ['Config.cmake', 'ConfigVersion.cmake']
      configure_file(input: 'vendor' + file + '.in', output: package + file, configuration: values, install_dir: drop_in / 'lib/cmake' / package)
    endforeach
  endforeach
endforeach

# MPI's prefix also has the programs that its users expect.
mpi_prefix = get_option('libdir') / 'latebind/mpi'
script_install = {'install_dir': mpi_prefix / 'bin', 'install_mode': 'rwxr-xr-x'}
foreach name, values : {
  'mpicc': {'variable': 'LATEBIND_CC', 'compiler': 'cc'},
  'mpicxx': {'variable': 'LATEBIND_CXX', 'compiler': 'c++'},
}
  configure_file(input: 'mpicc.in', output: name, configuration: values + version + {'runtime_flags': runtime_flags}, kwargs: script_install)
endforeach
install_symlink('mpic++', pointing_to: 'mpicxx', install_dir: mpi_prefix / 'bin')
if is_variable('latebind_command')
  libdir_to_bindir = run_command(relative_path, prefix / get_option('bindir'), libdir, check: true).stdout()
  foreach program, aliases : {'mpiexec': ['mpirun'], 'mpifort': ['mpif90', 'mpif77']}
    values = {'program': program, 'libdir_to_bindir': libdir_to_bindir}
    configure_file(input: 'mpiexec.in', output: program, configuration: values, kwargs: script_install)
    foreach alias : aliases
      install_symlink(alias, pointing_to: program, install_dir: mpi_prefix / 'bin')
    endforeach
  endforeach
endif
