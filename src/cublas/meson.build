core_sources += files('api.cpp', 'unserved.cpp')
if get_option('cublas')
  core_sources += files('examiner.cpp', 'headroom.cpp')
endif
