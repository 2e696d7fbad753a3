core_sources += files('api.cpp', 'unserved.cpp')
if get_option('lapack')
  core_sources += files('callees.cpp', 'examiner.cpp', 'lapacke.cpp')
endif
