# Everything that is derived from the descriptions in src/<api>/. Only the .h files are public.

source_root = meson.project_source_root()
generator_modules = files(source_root / 'src/generate/api.inc.in')
foreach module : apis + ['cuda', 'cudart', 'description', 'interface', 'mpi_constants', 'mpi_forms']
  generator_modules += files(source_root / 'src/generate' / module + '.py')
endforeach
generate = [python, '-B', files(source_root / 'src/generate/generate.py')]

common = ['prototypes.h', 'members.h', 'api.inc']
includes = {
  'nccl': common + ['first_versions.inc'],
  'blas': common + ['operations.inc', 'routines.inc', 'forms.inc'],
  'mpi': common + ['constants.h', 'names.h', 'native_constants.inc', 'translations.inc', 'narrowings.inc', 'owners.inc'],
  'cublas': common + ['lt_prototypes.h', 'xt_prototypes.h', 'legacy_prototypes.h', 'macros.h', 'renames.h'],
  'lapack': common + ['c_prototypes.h', 'macros.h', 'info_positions.inc'],
  'cuda': ['members.h', 'api.inc'],
}
other_inputs = {
  'mpi': files(source_root / 'src/mpi/constants.txt', '../mpi_types.h'),
  'lapack': files(source_root / 'src/blas/functions.txt'),
}
# About a hundred forwarders in each, since a program pays at its start for every one that it links.
forwarder_parts = {'blas': 6, 'cublas': 8, 'lapack': 40}

generated_headers = []
entry_point_sources = []
slot_sources = []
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

  outputs = [api + '_slots.S']
  if api in apis
    outputs += [api + '_entry_points.S', api + '_forwarders_apart.S']
    foreach part : range(forwarder_parts.get(api, 1))
      outputs += '@0@_forwarders_@1@.S'.format(api, part)
    endforeach
  endif
  sources = custom_target(api + '_sources', output: outputs, command: [generate, api, '@OUTPUT@'], depend_files: inputs)
  slot_sources += sources[0]
  if api in apis
    entry_point_sources += sources[1]
    forwarders = []
    foreach index : range(2, outputs.length())
      forwarders += sources[index]
    endforeach
    forwarder_sources += {api: forwarders}
  endif
endforeach
