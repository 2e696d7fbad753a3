# For FetchContent and add_subdirectory: runs the Meson build while CMake configures, and imports
# the targets of its install.
cmake_minimum_required(VERSION 3.21)
project(latebind C CXX)

set(LATEBIND_MESON_OPTIONS "" CACHE STRING "Options for meson setup, such as -Dmpi=false")
find_program(LATEBIND_MESON meson REQUIRED)
separate_arguments(options UNIX_COMMAND "${LATEBIND_MESON_OPTIONS}")
set(build "${PROJECT_BINARY_DIR}/meson")
set(prefix "${PROJECT_BINARY_DIR}/install")

# The parent's flags, without those that would change latebind's language, its arithmetic or its
# optimisation.
function(flags_for_latebind result flags)
  set(names "std=|O|Werror|flto|f(no-)?sanitize|fno-exceptions|fno-rtti|f[a-z-]*math|ffp-|fcx-|fno-signed-zeros")
  string(REGEX REPLACE " -(${names})[^ ]*" "" kept " ${flags}")
  set(${result} "${kept}" PARENT_SCOPE)
endfunction()

# Meson splits these as a shell would, so each path is quoted.
set(environment "")
set(variables CC CXX)
set(languages C CXX)
foreach(variable language IN ZIP_LISTS variables languages)
  set(compiler "\"${CMAKE_${language}_COMPILER}\" ${CMAKE_${language}_COMPILER_ARG1}")
  if(CMAKE_${language}_COMPILER_TARGET AND CMAKE_${language}_COMPILE_OPTIONS_TARGET)
    string(APPEND compiler
      " ${CMAKE_${language}_COMPILE_OPTIONS_TARGET}${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    string(APPEND compiler " \"--sysroot=${CMAKE_SYSROOT}\"")
  endif()
  flags_for_latebind(flags "${CMAKE_${language}_FLAGS}")
  list(APPEND environment "${variable}=${compiler}" "${language}FLAGS=${flags}")
endforeach()
flags_for_latebind(flags "${CMAKE_SHARED_LINKER_FLAGS}")
list(APPEND environment "LDFLAGS=${flags}")
set(meson "${CMAKE_COMMAND}" -E env --unset=DESTDIR ${environment} "${LATEBIND_MESON}")

set(settings ${options} ${environment})
if(NOT EXISTS "${build}/build.ninja" OR NOT "${settings}" STREQUAL "${LATEBIND_BUILT_WITH}")
  file(REMOVE_RECURSE "${build}" "${prefix}")
  execute_process(
    COMMAND ${meson} setup "${build}" "${PROJECT_SOURCE_DIR}" "--prefix=${prefix}" --libdir=lib
      -Dtests=disabled -Dcommand=disabled ${options}
    COMMAND_ERROR_IS_FATAL ANY)
  set(LATEBIND_BUILT_WITH "${settings}" CACHE INTERNAL "")
endif()
execute_process(COMMAND ${meson} install -C "${build}" --quiet --only-changed COMMAND_ERROR_IS_FATAL ANY)

include("${prefix}/lib/cmake/latebind/latebindConfig.cmake")
set(latebind_STUB_DIR "${latebind_STUB_DIR}" CACHE INTERNAL "")
get_directory_property(targets IMPORTED_TARGETS)
set_target_properties(${targets} PROPERTIES IMPORTED_GLOBAL TRUE)

# The parent's installed programs need the shared library with them.
install(DIRECTORY "${prefix}/lib/" TYPE LIB FILES_MATCHING PATTERN "liblatebind.so.*"
  REGEX "/lib/(cmake|latebind|pkgconfig)$" EXCLUDE)
