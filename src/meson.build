prefix = get_option('prefix')
libdir = prefix / get_option('libdir')
relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']

enabled_apis = ['cuda']
used_apis = []
foreach api : apis
  enabled_apis += get_option(api) ? api : []
  used_apis += get_option(api) ? manifests[api]['api'].get('uses', []) + api : []
endforeach
configure_file(input: 'config.hpp.in', output: 'config.hpp', configuration: {
  'version': meson.project_version(),
  'bindir_to_libdir': run_command(relative_path, libdir, prefix / get_option('bindir'), check: true).stdout(),
  'has_engines': get_option('engines').to_string(),
  'apis': '"' + '", "'.join(enabled_apis) + '"',
})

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
optimizations = {'default': [], 'size': small_options, 'speed': fast_options, 'kernel': ['optimization=2']}

# A part is compiled as one file, since reading the standard headers is most of a small file's time.
unity = ['unity=on', 'unity_size=100']

# `parts` are archives, each with its own flags. `api_sources` define exported functions, and are
# one file in the shared library.
parts = []
api_sources = []
# Meson loses the objects of a unity build that has assembly in it.
assembly = []
subdir('loader')
subdir('dispatch')
subdir('intercept')
subdir('wrap')
api_sources += files('run/stand_ins.cpp')

foreach api, manifest : manifests
  parts += static_library(api + '_generated', generated_sources[api], kwargs: part_options)
  is_wanted = {
    'always': true,
    'exported': true,
    'used': api in used_apis,
    'enabled': api in enabled_apis,
    'traced': api in enabled_apis,
    'engine': api in enabled_apis and get_option('engines'),
  }
  foreach heading, group : manifest
    when = group.get('when', ['enabled'])[0]
    cpu = host_machine.cpu_family()
    if not heading.startswith('sources ') or not is_wanted[when] or cpu not in group.get('cpu', [cpu])
      continue
    endif
    sources = []
    foreach file : group['files']
      source = files(group.get('folder', ['apis' / api])[0] / file)
      assembly += file.endswith('.S') ? source : []
      sources += file.endswith('.S') ? [] : source
    endforeach
    if when == 'exported'
      api_sources += sources
      continue
    endif
    parts += static_library(
      api + '_' + heading.split()[1], sources,
      cpp_args: [section_args, group.get('flags', []), cpp.get_supported_arguments(group.get('optional_flags', []))],
      override_options: unity + optimizations[group.get('optimize', ['default'])[0]] + ('debug' in group ? ['debug=false'] : []),
      kwargs: part_options,
    )
  endforeach
endforeach

parts += static_library('assembly', assembly, kwargs: part_options)

exported = {}
foreach kind, args : {'shared': [], 'static': ['-DLATEBIND_BUILDING_STATIC']}
  # A static program takes only the files that it uses, so there they stay apart.
  exported += {kind: [
    static_library('exported_' + kind, api_sources, cpp_args: args, override_options: kind == 'shared' ? unity : [], kwargs: part_options),
    static_library('entry_points_' + kind, entry_point_sources, c_args: args, cpp_args: args, kwargs: part_options),
  ]}
endforeach

# Every slot is relocated when a program starts. Packed, that takes a bit each, but needs glibc 2.36.
packing = cpp.has_header_symbol('elf.h', 'DT_RELR') ? cpp.get_supported_link_arguments('-Wl,-z,pack-relative-relocs') : []
# A libstdc++ that we loaded first would block a provider that needs its own, newer one. The
# sanitizers intercept only the shared one.
private_runtime = get_option('b_sanitize') == 'none' ? ['-static-libstdc++', '-Wl,--exclude-libs,libstdc++.a'] : []
assert(
  cpp.links('#include <new>\nint main() { delete new int; }', args: private_runtime),
  'latebind needs libstdc++.a. On Fedora and RHEL, install libstdc++-static.',
)
export_list = meson.current_source_dir() / 'exports.map'
latebind_shared = shared_library(
  'latebind',
  link_whole: [parts, exported['shared']],
  dependencies: system_deps,
  # nodelete: providers are never unloaded, so the state that knows them must stay too.
  link_args: ['-Wl,--version-script=' + export_list, '-Wl,--gc-sections', '-Wl,-z,nodelete', '-Wl,-O1', '-Wl,-z,now', packing, private_runtime],
  link_depends: export_list,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
# The one that is installed has a private runtime too, where its symbols can be renamed.
flags = ' '.join(cpp.cmd_array() + get_option('cpp_args'))
has_no_code = get_option('b_lto') or (flags.contains('-flto') and not flags.contains('-ffat-lto-objects'))
can_rename = private_runtime.length() > 0 and not has_no_code and cpp.has_header_symbol('new', '__GLIBCXX__')
runtime_flags = (can_rename ? '' : '-lstdc++ ') + '-lm -ldl -lpthread'
static_parts = parts + exported['static']
latebind_static = static_library('latebind', link_whole: static_parts, install: not can_rename)

# All that is installed, which the tests need.
products = [latebind_shared, latebind_static]

static_link_args = []
foreach api : apis
  foreach symbol : manifests[api]['drop-in'].get('program_exports', [])
    static_link_args += '-Wl,--export-dynamic-symbol=' + symbol
  endforeach
endforeach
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
  link_args: static_link_args,
  dependencies: system_deps,
  variables: build_variables,
)

subdir('run')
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
