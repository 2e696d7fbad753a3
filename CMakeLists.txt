# For FetchContent and add_subdirectory: runs the Meson build while CMake configures, and imports
# the targets of its install.
cmake_minimum_required(VERSION 3.21)
project(latebind C CXX)

set(LATEBIND_MESON_OPTIONS "" CACHE STRING "Options for meson setup, such as -Dmpi=false")
find_program(LATEBIND_MESON meson REQUIRED)
separate_arguments(options UNIX_COMMAND "${LATEBIND_MESON_OPTIONS}")
set(build "${PROJECT_BINARY_DIR}/meson")
set(prefix "${PROJECT_BINARY_DIR}/install")

# Meson would split a bare path at its spaces.
set(meson "${CMAKE_COMMAND}" -E env --unset=DESTDIR
  "CC=\"${CMAKE_C_COMPILER}\" ${CMAKE_C_COMPILER_ARG1}"
  "CXX=\"${CMAKE_CXX_COMPILER}\" ${CMAKE_CXX_COMPILER_ARG1}" "${LATEBIND_MESON}")

if(NOT EXISTS "${build}/build.ninja" OR NOT "${options}" STREQUAL "${LATEBIND_BUILT_WITH}")
  file(REMOVE_RECURSE "${build}" "${prefix}")
  execute_process(
    COMMAND ${meson} setup "${build}" "${PROJECT_SOURCE_DIR}" "--prefix=${prefix}" --libdir=lib
      -Dtests=disabled -Dcommand=disabled ${options}
    COMMAND_ERROR_IS_FATAL ANY)
  set(LATEBIND_BUILT_WITH "${options}" CACHE INTERNAL "")
endif()
execute_process(COMMAND ${meson} install -C "${build}" --quiet --only-changed COMMAND_ERROR_IS_FATAL ANY)

include("${prefix}/lib/cmake/latebind/latebindConfig.cmake")
set(latebind_STUB_DIR "${latebind_STUB_DIR}" CACHE INTERNAL "")
get_directory_property(targets IMPORTED_TARGETS)
set_target_properties(${targets} PROPERTIES IMPORTED_GLOBAL TRUE)

# The parent's installed programs need the shared library with them.
install(DIRECTORY "${prefix}/lib/" TYPE LIB FILES_MATCHING PATTERN "liblatebind.so.*"
  REGEX "/lib/(cmake|latebind|pkgconfig)$" EXCLUDE)
