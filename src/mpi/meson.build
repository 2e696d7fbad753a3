core_sources += files('api.cpp', 'standard.cpp', 'unserved.cpp')
api_sources += files('extensions.cpp')
if not get_option('mpi')
  subdir_done()
endif

core_sources += files(
  'callback_thunks.S', 'components.cpp', 'copies.cpp', 'darray.cpp', 'derived.cpp', 'early_info.cpp', 'examiner.cpp',
  'faults.cpp', 'infiniband.cpp', 'kinship.cpp', 'launcher.cpp', 'lengths.cpp', 'outside.cpp',
  'padded_windows.cpp', 'refusal.cpp', 'start.cpp', 'thunks.cpp', 'translation/provider.cpp', 'transports.cpp',
)

# Thousands of small generated functions, whose debugging data would be most of the library.
parts += static_library(
  'mpi_tables',
  'narrowing.cpp', 'translation/to_mpich.cpp', 'translation/to_open_mpi.cpp',
  # Stack arguments are stored, not pushed and popped: three instructions fewer in MPI_Isend.
  cpp_args: [section_args, cpp.get_supported_arguments('-maccumulate-outgoing-args')],
  override_options: ['debug=false'],
  kwargs: part_options,
)

builtin_sources = files(
  'builtin/attributes.cpp', 'builtin/collectives.cpp', 'builtin/communicators.cpp',
  'builtin/constructors.cpp', 'builtin/datatypes.cpp', 'builtin/environment.cpp',
  'builtin/errors.cpp', 'builtin/groups.cpp', 'builtin/info.cpp', 'builtin/layout.cpp',
  'builtin/messages.cpp', 'builtin/operations.cpp', 'builtin/predefined.cpp',
  'builtin/requests.cpp',
)
parts += static_library(
  'mpi_builtin', builtin_sources,
  cpp_args: section_args,
  override_options: small_options + ['debug=false'],
  kwargs: part_options,
)
