core_sources += files('api.cpp')
api_sources += files('c_api.cpp')
if get_option('blas') or get_option('lapack')
  core_sources += files('hazards.cpp', 'mkl.cpp', 'naming.cpp', 'openblas.cpp', 'openmp.cpp', 'probes.cpp')
endif
if not get_option('blas')
  subdir_done()
endif

core_sources += files(
  'adapt.cpp', 'adapter_thunks.S', 'adapters.cpp',
  'builtin/builtin.cpp', 'builtin/choice.cpp', 'column_major.cpp', 'compositions.cpp',
  'examiner.cpp', 'known_answers.cpp', 'provider_calls.cpp', 'routing.cpp', 'validation.cpp', 'vendors.cpp',
)

parts += static_library(
  'builtin', 'builtin/gemm.cpp', 'builtin/level_1.cpp', 'builtin/level_2.cpp', 'builtin/level_3.cpp',
  override_options: fast_options,
  kwargs: part_options,
)

instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma'], 'avx512': ['-mavx512f', '-mfma']}
endif
foreach name, args : instruction_sets
  parts += static_library(
    'kernel_' + name, 'builtin/kernel_' + name + '.cpp',
    cpp_args: [args, '-ffp-contract=fast'],
    override_options: ['optimization=2'],
    kwargs: part_options,
  )
endforeach
