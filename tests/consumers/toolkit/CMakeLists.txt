# A project that has never heard of latebind.
cmake_minimum_required(VERSION 3.19)
project(toolkit C CXX)

find_package(CUDAToolkit REQUIRED)

add_executable(products ../gpu_products.c)
target_link_libraries(products PRIVATE CUDA::cublas CUDA::cublasLt CUDA::cudart_static stdc++)
