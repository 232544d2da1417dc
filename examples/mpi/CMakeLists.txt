cmake_minimum_required(VERSION 3.20)
project(emfit_example C)

find_package(emfit REQUIRED)
find_package(MPI REQUIRED)
add_executable(study study.c)
target_link_libraries(study PRIVATE emfit::emfit MPI::MPI_C)
