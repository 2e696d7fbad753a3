core_sources += files('api.cpp', 'unserved.cpp')
if get_option('cublas')
  core_sources += files('examiner.cpp')
endif
