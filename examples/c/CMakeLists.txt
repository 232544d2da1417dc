cmake_minimum_required(VERSION 3.20)
project(emfit_example C)

find_package(emfit REQUIRED)
add_executable(fit fit.c)
target_link_libraries(fit PRIVATE emfit::emfit)
