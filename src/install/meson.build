# The pkg-config files, and one drop-in prefix for each API. Every path in them is relative, so the
# install can be moved.

pkgconfig_folder = get_option('libdir') / 'pkgconfig'
libdir_to_includedir = run_command(relative_path, prefix / get_option('includedir'), libdir, check: true).stdout()
link_names = {'nccl': ['nccl'], 'blas': ['blas', 'cblas'], 'mpi': ['mpi']}

configure_file(
  input: 'latebind.pc.in',
  output: 'latebind.pc',
  configuration: {'version': meson.project_version(), 'libdir_to_includedir': libdir_to_includedir},
  install_dir: pkgconfig_folder,
)

drop_in_dep = {}
foreach api : apis
  drop_in = get_option('libdir') / 'latebind' / api
  values = {'api': api, 'header': compat_headers[api], 'version': meson.project_version()}

  configure_file(input: 'api.pc.in', output: 'latebind-' + api + '.pc', configuration: values, install_dir: pkgconfig_folder)

  install_data(source_root / 'include/latebind/compat' / api / compat_headers[api], install_dir: drop_in / 'include')
  install_symlink('latebind', pointing_to: '../../..' / libdir_to_includedir / 'latebind', install_dir: drop_in / 'include')

  forwarders = static_library(
    'latebind-' + api, forwarder_sources[api],
    cpp_args: ['-DLATEBIND_NO_ASM_LABELS', '-fno-sanitize=all', '-fno-exceptions'],
    override_options: jump_options,
    install: true,
    install_dir: drop_in / 'lib',
    kwargs: part_options + {'dependencies': [internal_dep, declare_dependency(include_directories: compat_include[api])]},
  )
  install_symlink('liblatebind.so.0', pointing_to: '../../../liblatebind.so.0', install_dir: drop_in / 'lib')
  foreach name : link_names[api]
    configure_file(input: 'linker_script.in', output: 'lib' + name + '.so', configuration: values, install_dir: drop_in / 'lib')
  endforeach

  drop_in_dep += {api: declare_dependency(include_directories: compat_include[api], link_with: forwarders)}
endforeach

# MPI's prefix also has the programs that its users expect.
mpi_prefix = get_option('libdir') / 'latebind/mpi'
script_install = {'install_dir': mpi_prefix / 'bin', 'install_mode': 'rwxr-xr-x'}
install_data(source_root / 'include/latebind/compat/mpi/mpi-ext.h', install_dir: mpi_prefix / 'include')
foreach name, values : {
  'mpicc': {'variable': 'LATEBIND_CC', 'compiler': 'cc'},
  'mpicxx': {'variable': 'LATEBIND_CXX', 'compiler': 'c++'},
}
  configure_file(input: 'mpicc.in', output: name, configuration: values + {'version': meson.project_version()}, kwargs: script_install)
endforeach
install_symlink('mpic++', pointing_to: 'mpicxx', install_dir: mpi_prefix / 'bin')
if is_variable('latebind_command')
  libdir_to_bindir = run_command(relative_path, prefix / get_option('bindir'), libdir, check: true).stdout()
  configure_file(input: 'mpiexec.in', output: 'mpiexec', configuration: {'libdir_to_bindir': libdir_to_bindir}, kwargs: script_install)
  install_symlink('mpirun', pointing_to: 'mpiexec', install_dir: mpi_prefix / 'bin')
endif
