# A project that has never heard of latebind.
cmake_minimum_required(VERSION 3.19)
project(finders C CXX)

find_package(MPI REQUIRED)
find_package(BLAS REQUIRED)
find_path(NCCL_INCLUDES nccl.h HINTS /usr/local/cuda/include REQUIRED)
find_library(NCCL NAMES ${NCCL_NAME} nccl HINTS /usr/local/cuda/lib64 REQUIRED)

add_executable(app ../served.c)
target_include_directories(app SYSTEM PRIVATE ${NCCL_INCLUDES})
target_link_directories(app PRIVATE /usr/local/cuda/lib64)
target_link_libraries(app PRIVATE ${NCCL} BLAS::BLAS MPI::MPI_C)
