cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The GPUs to compile for")
project(emfit_example CUDA)

find_package(emfit REQUIRED COMPONENTS CUDA)
add_executable(fit fit.cu)
target_link_libraries(fit PRIVATE emfit::emfit)
