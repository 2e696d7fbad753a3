# What other projects' builds find. Every path in it is relative, so the install can be moved.

version = {'version': meson.project_version()}
libdir_to_includedir = run_command(relative_path, prefix / get_option('includedir'), libdir, check: true).stdout()
layout = version + {'libdir_to_includedir': libdir_to_includedir, 'static_link_args': ' '.join(static_link_args)}

pkgconfig_folder = get_option('libdir') / 'pkgconfig'
configure_file(input: 'latebind.pc.in', output: 'latebind.pc', configuration: layout, install_dir: pkgconfig_folder)
foreach api : apis
  configure_file(input: 'api.pc.in', output: 'latebind-' + api + '.pc', configuration: version + {'api': api}, install_dir: pkgconfig_folder)
endforeach

foreach file : ['latebindConfig.cmake', 'latebindConfigVersion.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    configuration: layout + {'apis': ' '.join(apis)},
    install_dir: get_option('libdir') / 'cmake/latebind',
  )
endforeach

subdir('drop_in')
