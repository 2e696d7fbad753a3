prefix = get_option('prefix')
libdir = prefix / get_option('libdir')
relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']

config = configuration_data({
  'version': meson.project_version(),
  'triplet': host_machine.cpu_family() + '-linux-gnu',
  'bindir_to_libdir': run_command(relative_path, libdir, prefix / get_option('bindir'), check: true).stdout(),
})
foreach api : apis
  config.set(api, get_option(api).to_string())
endforeach
configure_file(input: 'config.hpp.in', output: 'config.hpp', configuration: config)

internal_args = ['-fno-strict-aliasing', '-DLATEBIND_NO_CUDA_HEADERS']
if get_option('b_sanitize') == 'thread'
  internal_args += '-DLATEBIND_THREAD_SANITIZER'
endif
system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]
internal_dep = declare_dependency(
  compile_args: internal_args,
  include_directories: [public_include, include_directories('.')],
  sources: generated_headers,
  dependencies: system_deps,
)

loader_sources = files(
  'loader/bytes.cpp',
  'loader/contents.cpp',
  'loader/elf_header.cpp',
  'loader/elf_image.cpp',
  'loader/finder.cpp',
  'loader/fork_guard.cpp',
  'loader/host.cpp',
  'loader/stubs.cpp',
  'loader/ld_cache.cpp',
  'loader/file.cpp',
  'loader/paths.cpp',
  'loader/places.cpp',
  'loader/process.cpp',
  'loader/python_environment.cpp',
  'loader/report.cpp',
  'loader/search.cpp',
  'loader/selection.cpp',
  'loader/shared_object.cpp',
  'loader/soname.cpp',
  'loader/text.cpp',
  'loader/trial.cpp',
)
sources = files(
  'blas/api.cpp',
  'cuda/driver.cpp',
  'dispatch/api.cpp',
  'dispatch/binding.cpp',
  'dispatch/errors.cpp',
  'dispatch/failure.cpp',
  'dispatch/own_library.cpp',
  'dispatch/report_view.cpp',
  'mpi/api.cpp',
  'mpi/standard.cpp',
  'mpi/unserved.cpp',
  'nccl/api.cpp',
  'nccl/errors.cpp',
)
support_sources = {
  'nccl': files(
    'cuda/memory.cpp',
    'nccl/builtin/call.cpp',
    'nccl/builtin/collectives.cpp',
    'nccl/builtin/communicator.cpp',
    'nccl/builtin/error.cpp',
    'nccl/builtin/exchange.cpp',
    'nccl/builtin/identity.cpp',
    'nccl/builtin/joining.cpp',
    'nccl/builtin/mpi_meeting.cpp',
    'nccl/builtin/mpi_transport.cpp',
    'nccl/builtin/rendezvous.cpp',
    'nccl/builtin/segment.cpp',
    'nccl/builtin/shared_meeting.cpp',
    'nccl/builtin/shared_transport.cpp',
    'nccl/builtin/staging.cpp',
    'nccl/builtin/task.cpp',
    'nccl/builtin/transfer.cpp',
    'nccl/emulations.cpp',
    'nccl/examiner.cpp',
  ),
  'blas': files(
    'blas/adapt.cpp',
    'blas/builtin/builtin.cpp',
    'blas/builtin/choice.cpp',
    'blas/column_major.cpp',
    'blas/compositions.cpp',
    'blas/examiner.cpp',
    'blas/naming.cpp',
    'blas/probes.cpp',
    'blas/provider_calls.cpp',
    'blas/routing.cpp',
    'blas/validation.cpp',
    'blas/vendors.cpp',
  ),
  'mpi': files(
    'mpi/completion.cpp',
    'mpi/components.cpp',
    'mpi/examiner.cpp',
    'mpi/kinship.cpp',
    'mpi/launcher.cpp',
    'mpi/lengths.cpp',
    'mpi/start.cpp',
    'mpi/translation/provider.cpp',
    'mpi/transports.cpp',
  ),
}
mpi_builtin_sources = files(
  'mpi/builtin/attributes.cpp',
  'mpi/builtin/collectives.cpp',
  'mpi/builtin/communicators.cpp',
  'mpi/builtin/constructors.cpp',
  'mpi/builtin/datatypes.cpp',
  'mpi/builtin/environment.cpp',
  'mpi/builtin/errors.cpp',
  'mpi/builtin/groups.cpp',
  'mpi/builtin/info.cpp',
  'mpi/builtin/layout.cpp',
  'mpi/builtin/messages.cpp',
  'mpi/builtin/operations.cpp',
  'mpi/builtin/predefined.cpp',
  'mpi/builtin/requests.cpp',
)
foreach api : apis
  sources += get_option(api) ? support_sources[api] : []
endforeach

part_options = {
  'dependencies': internal_dep,
  'gnu_symbol_visibility': 'inlineshidden',
  'implicit_include_directories': false,
  'pic': true,
}
section_args = ['-ffunction-sections', '-fdata-sections']

small_options = get_option('optimization') in ['2', '3'] ? ['optimization=s'] : []

# A function is a single jump only when it is optimised and not instrumented.
jump_options = ['optimization=2']
jump_args = get_option('b_sanitize') == 'thread' ? [] : ['-fno-sanitize=all']

# spdlog's headers alone. Its own flags would select its shared library.
spdlog = dependency('spdlog', include_type: 'system').partial_dependency(compile_args: true, includes: true)
spdlog_args = ['-USPDLOG_COMPILED_LIB', '-USPDLOG_SHARED_LIB', '-UFMT_SHARED', '-DFMT_HEADER_ONLY']

parts = [
  # C callers leave out Fortran's hidden lengths, and a tail call would write where those belong.
  static_library('core', sources, cpp_args: [section_args, '-fno-optimize-sibling-calls'], kwargs: part_options),
  # It runs once, so its cost is that of paging it in.
  static_library('loader', loader_sources, cpp_args: section_args, override_options: small_options, kwargs: part_options),
  static_library(
    'log', 'loader/log.cpp',
    cpp_args: [section_args, spdlog_args],
    override_options: small_options,
    kwargs: part_options + {'dependencies': [internal_dep, spdlog]},
  ),
]

fast_options = get_option('optimization') in ['2', 's'] ? ['optimization=3'] : []
if get_option('nccl')
  parts += static_library(
    'nccl_reduction', 'nccl/builtin/reduction.cpp',
    # Lets the compiler compute both sides of a choice, which vectorising takes.
    cpp_args: '-fno-trapping-math',
    override_options: fast_options,
    kwargs: part_options,
  )
endif

if get_option('blas')
  subdir('blas')
endif

# Thousands of small generated functions, whose debugging data would be most of the library.
if get_option('mpi')
  parts += static_library(
    'mpi_tables',
    'mpi/narrowing.cpp',
    'mpi/refusal.cpp',
    'mpi/thunks.cpp',
    'mpi/translation/to_mpich.cpp',
    'mpi/translation/to_open_mpi.cpp',
    # Stack arguments are stored, not pushed and popped: three instructions fewer in MPI_Isend.
    cpp_args: [section_args, cpp.get_supported_arguments('-maccumulate-outgoing-args')],
    override_options: ['debug=false'],
    kwargs: part_options,
  )
  parts += static_library(
    'mpi_builtin', mpi_builtin_sources,
    cpp_args: section_args,
    override_options: small_options + ['debug=false'],
    kwargs: part_options,
  )
endif

exported = {}
foreach kind, args : {'shared': [], 'static': ['-DLATEBIND_BUILDING_STATIC']}
  exported += {kind: [
    static_library(
      'c_api_' + kind, 'blas/c_api.cpp', 'dispatch/c_api.cpp', 'dispatch/library_api.cpp', 'mpi/extensions.cpp',
      cpp_args: args,
      kwargs: part_options,
    ),
    static_library(
      'entry_points_' + kind, entry_point_sources,
      cpp_args: [args, jump_args],
      override_options: jump_options,
      kwargs: part_options,
    ),
  ]}
endforeach

export_list = meson.current_source_dir() / 'exports.map'
latebind_shared = shared_library(
  'latebind',
  link_whole: parts + exported['shared'],
  dependencies: system_deps,
  # nodelete: providers are never unloaded, so the state that knows them must stay too.
  link_args: ['-Wl,--version-script=' + export_list, '-Wl,--gc-sections', '-Wl,-z,nodelete', '-Wl,-O1', '-Wl,-z,now'],
  link_depends: export_list,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
latebind_static = static_library('latebind', link_whole: parts + exported['static'], install: true)

build_variables = {'stubdir': meson.project_build_root() / 'stubs'}
latebind_dep = declare_dependency(
  include_directories: public_include,
  sources: generated_headers,
  link_with: latebind_shared,
  variables: build_variables,
)
latebind_static_dep = declare_dependency(
  include_directories: public_include,
  sources: generated_headers,
  link_with: latebind_static,
  dependencies: system_deps,
  variables: build_variables,
)

subdir('cli')
subdir('install')

# For a project that has this one as a subproject. The first kind also answers if none is asked for.
foreach is_static : get_option('default_library') == 'static' ? [true, false] : [false, true]
  core = is_static ? latebind_static_dep : latebind_dep
  meson.override_dependency('latebind', core, static: is_static)
  foreach api : apis
    meson.override_dependency('latebind-' + api, declare_dependency(dependencies: [drop_in_dep[api], core]), static: is_static)
  endforeach
endforeach
