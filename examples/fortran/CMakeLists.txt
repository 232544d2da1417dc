cmake_minimum_required(VERSION 3.20)
project(emfit_example Fortran)

find_package(emfit REQUIRED COMPONENTS Fortran)
add_executable(fit fit.f90)
target_link_libraries(fit PRIVATE emfit::fortran)
