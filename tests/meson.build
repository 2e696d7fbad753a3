if get_option('tests').disabled() or not cpp.has_header('doctest/doctest.h', required: get_option('tests'))
  subdir_done()
endif

cc = meson.get_compiler('c')
configure_file(
  input: 'support/config.hpp.in',
  output: 'test_config.hpp',
  configuration: {
    'c_compiler': ' '.join(cc.cmd_array()),
    'source_root': meson.project_source_root(),
    'build_root': meson.project_build_root(),
    'triplet': host_machine.cpu_family() + '-linux-gnu',
    'is_emulated': meson.is_cross_build().to_string(),
  },
)

drop_ins = []
is_whole = get_option('stubs') and get_option('engines')
foreach api : apis
  drop_ins += drop_in_dep[api]
  is_whole = is_whole and get_option(api)
endforeach
test_options = {
  'cpp_args': ['-DLATEBIND_NO_CUDA_HEADERS', '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  'dependencies': drop_ins + [latebind_dep, system_deps],
  'override_options': ['optimization=0'],
}
support = static_library('support', 'support/main.cpp', 'support/sandbox.cpp', kwargs: test_options)

ranks_sources = []
foreach name : [
  'attributes', 'collectives', 'datatypes', 'dynamic', 'environment', 'errors', 'files', 'groups',
  'info', 'layouts', 'main', 'memory', 'one_sided', 'point_to_point', 'ranks', 'reductions', 'requests',
  'sessions', 'threads', 'tools', 'topologies',
]
  ranks_sources += 'ranks' / name + '.cpp'
endforeach
executable('mpi_ranks', ranks_sources, kwargs: test_options)

# Options turn support off, and most suites then have nothing to say.
if not is_whole
  subdir_done()
endif

threaded = []
foreach name : [
  'api', 'bad_files', 'blas', 'cublas', 'fork', 'host', 'lapack', 'mkl', 'mpi', 'mpi_builtin', 'nccl',
  'nccl_emulation', 'own_library', 'requirements', 'search', 'selection', 'stubs', 'threads',
]
  program = executable(name + '_test', name + '_test.cpp', link_with: support, kwargs: test_options)
  is_threaded = name in ['cublas', 'host', 'mpi_builtin', 'own_library', 'stubs', 'threads']
  # Meson puts what a test depends on in its library path, where a LAPACK would take the stub BLAS.
  depends = name == 'lapack' ? [] : stub_libraries
  test(name, program, protocol: 'tap', timeout: 600, depends: depends, suite: is_threaded ? 'threads' : [])
  threaded += is_threaded ? program : []
endforeach

trampolines = executable('trampolines_test', 'dispatch/trampolines_test.cpp', link_with: support, kwargs: test_options)
test('dispatch/trampolines', trampolines, protocol: 'tap', timeout: 600)

nccl_properties = static_library(
  'nccl_properties', 'nccl/model.cpp', 'nccl/properties.cpp',
  # They only compute what to expect, which would take TSan minutes.
  kwargs: test_options + {'cpp_args': [test_options['cpp_args'], '-fno-sanitize=all'], 'override_options': ['optimization=2']},
)
executable('nccl_over_mpi', 'nccl/over_mpi.cpp', link_with: nccl_properties, kwargs: test_options)
foreach name : ['device', 'faults', 'host', 'results']
  program = executable('nccl_' + name + '_test', 'nccl' / name + '_test.cpp', link_with: [support, nccl_properties], kwargs: test_options)
  test('nccl/' + name, program, protocol: 'tap', timeout: 900, depends: stub_libraries, suite: name in ['device', 'results'] ? 'threads' : [])
  threaded += name in ['device', 'results'] ? program : []
endforeach
alias_target('suite-threads', threaded, stub_libraries)

json = dependency('nlohmann_json', include_type: 'system', required: get_option('tests'), disabler: true)
parsers = executable(
  'parsers_test', 'parsers_test.cpp', 'fuzz/properties.cpp',
  link_with: [support, latebind_static],
  kwargs: test_options + {'dependencies': [internal_dep, json]},
)
test('parsers', parsers, protocol: 'tap', timeout: 600)

blas_properties = executable(
  'blas_properties_test', 'blas_properties_test.cpp', 'support/blas_problem.cpp',
  link_with: [support, latebind_static],
  kwargs: test_options + {'dependencies': internal_dep, 'override_options': ['optimization=1']},
)
test('blas_properties', blas_properties, protocol: 'tap', timeout: 1200)

# The rest start this machine's compilers and launchers.
if meson.is_cross_build()
  subdir_done()
endif
scripts = ['launcher_test', 'nccl/over_mpi_test', 'ranks_test']

fuzz_args = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
if cpp.get_id() == 'clang' and get_option('b_sanitize') == 'none' and cpp.links(
  'extern "C" int LLVMFuzzerTestOneInput(const char*, unsigned long) { return 0; }', args: fuzz_args,
)
  instrumented = static_library(
    'instrumented', loader_sources, 'fuzz/properties.cpp',
    cpp_args: fuzz_args,
    dependencies: [internal_dep, json],
  )
  foreach name : ['elf', 'ld_cache', 'selection', 'text']
    executable(
      'fuzz_' + name, 'fuzz/target.cpp',
      cpp_args: '-DPROPERTY=of_' + name,
      link_args: fuzz_args,
      link_with: instrumented,
    )
  endforeach
  scripts += 'fuzz/run'
endif

if is_variable('latebind_command')
  scripts += 'command_test'
  # These compile programs of their own, with no sanitizer.
  if get_option('b_sanitize') == 'none'
    scripts += [
      'abi/growth_test',
      'benchmarks/call_cost',
      'benchmarks/mpi_cost',
      'benchmarks/search_cost',
      'conformance/blas_test',
      'conformance/cublas_test',
      'conformance/lapack_test',
      'conformance/mpi_test',
      'conformance/nccl_test',
      'cublas_programs_test',
      'docs_test',
      'env_test',
      'gpu/pack_test',
      'hosts_test',
      'install_test',
      'lapack_programs_test',
      'mpi_programs_test',
      'nccl/scaling_test',
      'netlib_test',
      'options_test',
      'routes_test',
      'stub_command_test',
      'vendoring_test',
    ]
    # The packages are built with the distribution's compiler, whichever this build has.
    scripts += cpp.get_id() == 'gcc' ? ['release_test'] : []
  endif
endif
script_options = {
  'env': {
    'PYTHONPATH': meson.current_source_dir(),
    'TEST_BUILD_ROOT': meson.project_build_root(),
    'TEST_CC': ' '.join(cc.cmd_array()),
    'TEST_SANITIZERS': get_option('b_sanitize'),
    'TEST_CXX': ' '.join(cpp.cmd_array()),
  },
  'protocol': 'tap',
  'timeout': 1200,
}
foreach script : scripts
  test(script.replace('_test', ''), python, args: ['-B', files(script + '.py')], kwargs: script_options)
endforeach

foreach name : ['allreduce', 'call_cost', 'gemm', 'mpi_cost', 'search_cost', 'start_up']
  benchmark(name, python, args: ['-B', files('benchmarks' / name + '.py')], kwargs: script_options)
endforeach
