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
system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]
internal_dep = declare_dependency(
  compile_args: internal_args,
  include_directories: [public_include, include_directories('.')],
  sources: generated_headers,
  dependencies: system_deps,
)

part_options = {
  'dependencies': internal_dep,
  'gnu_symbol_visibility': 'inlineshidden',
  'implicit_include_directories': false,
  'pic': true,
}
section_args = ['-ffunction-sections', '-fdata-sections']

small_options = get_option('optimization') in ['2', '3'] ? ['optimization=s'] : []
fast_options = get_option('optimization') in ['2', 's'] ? ['optimization=3'] : []

# C callers leave out Fortran's hidden lengths, and a tail call would write where those belong.
no_tail_calls = '-fno-optimize-sibling-calls'

# Each folder adds to these three. `parts` are archives of what needs flags of its own.
parts = []
core_sources = files(
  'cuda/allocation.cpp', 'cuda/driver.cpp', 'cuda/gpus.cpp', 'cuda/memory.cpp', 'dispatch/api.cpp', 'dispatch/binding.cpp',
  'dispatch/errors.cpp', 'dispatch/failure.cpp', 'dispatch/own_library.cpp', 'dispatch/report_view.cpp',
  'dispatch/own_library_thunks.S', 'dispatch/thunks.cpp', 'dispatch/trampolines.S',
)
api_sources = files('dispatch/c_api.cpp', 'dispatch/library_api.cpp')
foreach folder : ['loader'] + apis
  subdir(folder)
endforeach

parts += static_library('core', core_sources, slot_sources, cpp_args: [section_args, no_tail_calls], kwargs: part_options)

exported = {}
foreach kind, args : {'shared': [], 'static': ['-DLATEBIND_BUILDING_STATIC']}
  exported += {kind: static_library('exported_' + kind, api_sources, entry_point_sources, c_args: args, cpp_args: args, kwargs: part_options)}
endforeach

# Every slot is relocated when a program starts. Packed, that takes a bit each, but needs glibc 2.36.
packing = cpp.has_header_symbol('elf.h', 'DT_RELR') ? cpp.get_supported_link_arguments('-Wl,-z,pack-relative-relocs') : []
export_list = meson.current_source_dir() / 'exports.map'
latebind_shared = shared_library(
  'latebind',
  link_whole: [parts, exported['shared']],
  dependencies: system_deps,
  # nodelete: providers are never unloaded, so the state that knows them must stay too.
  link_args: ['-Wl,--version-script=' + export_list, '-Wl,--gc-sections', '-Wl,-z,nodelete', '-Wl,-O1', '-Wl,-z,now', packing],
  link_depends: export_list,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
latebind_static = static_library('latebind', link_whole: [parts, exported['static']], install: true)

# Only a shared library's reference would make the linker offer a program's xerbla_ to providers.
export_xerbla = '--export-dynamic-symbol=xerbla_'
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
  link_args: '-Wl,' + export_xerbla,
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
