api_sources += files('c_api.cpp', 'library_api.cpp')

foreach name, sources : {
  'dispatch': [
    'api.cpp', 'binding.cpp', 'errors.cpp', 'failure.cpp', 'report_view.cpp', 'stack.cpp', 'thunks.cpp',
    'trampolines.S',
  ],
  'own_library': ['own_library.cpp', 'own_library_thunks.S'],
}
  parts += static_library(name, sources, cpp_args: section_args, override_options: unity + small_options, kwargs: part_options)
endforeach
