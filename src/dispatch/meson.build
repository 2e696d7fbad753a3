api_sources += files('c_api.cpp', 'library_api.cpp')

parts += static_library(
  'dispatch',
  'api.cpp', 'binding.cpp', 'errors.cpp', 'failure.cpp', 'own_library.cpp', 'own_library_thunks.S',
  'report_view.cpp', 'stack.cpp', 'thunks.cpp', 'trampolines.S',
  cpp_args: section_args,
  override_options: small_options,
  kwargs: part_options,
)
