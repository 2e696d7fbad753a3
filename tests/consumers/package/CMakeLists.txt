# Takes latebind from an install, or from the git repository LATEBIND_URL.
cmake_minimum_required(VERSION 3.19)
project(package C)

if(LATEBIND_URL)
  include(FetchContent)
  FetchContent_Declare(latebind GIT_REPOSITORY "${LATEBIND_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(latebind)
else()
  find_package(latebind 0.1 REQUIRED)
endif()

add_executable(app ../served.c)
target_link_libraries(app PRIVATE latebind::nccl latebind::blas latebind::mpi)

add_executable(static_app ../served.c)
target_link_libraries(static_app PRIVATE latebind::nccl_static latebind::blas_static latebind::mpi_static)

add_executable(solve ../lapack/solve.c)
target_link_libraries(solve PRIVATE latebind::lapack)

add_executable(own_xerbla ../own_xerbla.c)
target_link_libraries(own_xerbla PRIVATE latebind::blas_static)

add_executable(square ../square.c)
target_link_libraries(square PRIVATE latebind::cublas_static latebind::blas_static)
