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
    'triplet': config.get('triplet'),
  },
)

test_options = {
  'cpp_args': ['-DLATEBIND_NO_CUDA_HEADERS', '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  'dependencies': [drop_in_dep['nccl'], drop_in_dep['blas'], drop_in_dep['mpi'], latebind_dep, system_deps],
  'override_options': ['optimization=0'],
}
support = static_library('support', 'support/main.cpp', 'support/sandbox.cpp', kwargs: test_options)
executable('mpi_ranks', 'mpi_ranks.cpp', kwargs: test_options)

# Options turn support off, and most suites then have nothing to say.
if not (get_option('nccl') and get_option('blas') and get_option('mpi'))
  subdir_done()
endif

foreach name : ['api', 'blas', 'mpi', 'nccl', 'nccl_emulation', 'selection', 'threads']
  program = executable(name + '_test', name + '_test.cpp', link_with: support, kwargs: test_options)
  test(name, program, protocol: 'tap', timeout: 600, suite: name == 'threads' ? 'threads' : [])
endforeach

scripts = ['launcher_test']
if is_variable('latebind_command')
  scripts += 'command_test'
  # These compile programs of their own, with no sanitizer.
  if get_option('b_sanitize') == 'none'
    scripts += [
      'benchmarks/call_cost',
      'conformance/blas_test',
      'conformance/mpi_test',
      'conformance/nccl_test',
      'install_test',
      'options_test',
    ]
  endif
endif
script_options = {
  'env': {
    'PYTHONPATH': meson.current_source_dir(),
    'TEST_BUILD_ROOT': meson.project_build_root(),
    'TEST_CC': ' '.join(cc.cmd_array()),
    'TEST_CXX': ' '.join(cpp.cmd_array()),
  },
  'protocol': 'tap',
  'timeout': 1200,
}
foreach script : scripts
  test(script.replace('_test', ''), python, args: ['-B', files(script + '.py')], kwargs: script_options)
endforeach

foreach name : ['call_cost']
  benchmark(name, python, args: ['-B', files('benchmarks' / name + '.py')], kwargs: script_options)
endforeach
