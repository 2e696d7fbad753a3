# A project that has never heard of latebind.
cmake_minimum_required(VERSION 3.19)
project(solve C)

find_package(LAPACK REQUIRED)
find_path(LAPACKE_INCLUDES lapacke.h REQUIRED)

add_executable(solve solve.c)
target_include_directories(solve PRIVATE ${LAPACKE_INCLUDES})
target_link_libraries(solve PRIVATE LAPACK::LAPACK)
