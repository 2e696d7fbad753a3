project(
  'latebind', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['buildtype=debugoptimized', 'c_std=c99', 'cpp_std=c++20', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
python = find_program('python3')
fs = import('fs')
source_root = meson.project_source_root()

subdir('src/apis')
subdir('include/latebind')
subdir('src')
subdir('stubs')
if not meson.is_subproject()
  subdir('examples')
  subdir('tests')
endif
