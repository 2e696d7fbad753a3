# Everything that is derived from the descriptions in src/<api>/. Only the .h files are public.

source_root = meson.project_source_root()
generator_modules = []
foreach module : ['blas', 'cuda', 'cudart', 'description', 'interface', 'mpi', 'mpi_constants', 'mpi_forms', 'nccl']
  generator_modules += files(source_root / 'src/generate' / module + '.py')
endforeach
generate = [python, '-B', files(source_root / 'src/generate/generate.py')]

includes = {
  'nccl': ['prototypes.h', 'members.h', 'function_names.inc', 'first_versions.inc'],
  'blas': ['prototypes.h', 'members.h', 'function_names.inc', 'operations.inc', 'routines.inc',
           'forms.inc', 'cblas_calls.inc'],
  'mpi': ['prototypes.h', 'members.h', 'function_names.inc', 'constants.h', 'names.h',
          'native_constants.inc', 'translations.inc', 'narrowings.inc'],
  'cuda': ['members.h', 'function_names.inc'],
}
other_inputs = {'mpi': files(source_root / 'src/mpi/constants.txt', '../mpi_types.h')}

generated_headers = []
entry_point_sources = []
forwarder_sources = {}
generator_inputs = {}
foreach api, suffixes : includes
  inputs = generator_modules + files(source_root / 'src' / api / 'functions.txt')
  inputs += other_inputs.get(api, [])
  generator_inputs += {api: inputs}

  outputs = []
  destinations = []
  foreach suffix : suffixes
    outputs += api + '_' + suffix
    destinations += api in apis and suffix.endswith('.h') ? header_folder / 'generated' : false
  endforeach
  generated_headers += custom_target(
    api + '_headers',
    output: outputs,
    command: [generate, api, '@OUTPUT@'],
    depend_files: inputs,
    install: true,
    install_dir: destinations,
  )

  if api in apis
    sources = custom_target(
      api + '_sources',
      output: [api + '_entry_points.cpp', api + '_forwarders.cpp', api + '_other_forwarders.cpp'],
      command: [generate, api, '@OUTPUT@'],
      depend_files: inputs,
    )
    entry_point_sources += sources[0]
    forwarder_sources += {api: [sources[1], sources[2]]}
  endif
endforeach
