# What to build. Inside another project the default is the library alone.

include(CheckLanguage)

macro(emfit_try_language language)
  check_language(${language})
  if(CMAKE_${language}_COMPILER)
    enable_language(${language})
  else()
    unset(CMAKE_${language}_COMPILER CACHE) # so that the next run looks again
  endif()
endmacro()

if(NOT DEFINED EMFIT_CUDA)
  emfit_try_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(cuda_by_default ON)
  endif()
endif()

# Before version 12, gfortran describes some arrays wrongly to C.
set(oldest_gfortran 12)
if(NOT DEFINED EMFIT_FORTRAN)
  if(is_top_level AND NOT SKBUILD)
    emfit_try_language(Fortran)
  endif()
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU
      AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL oldest_gfortran)
    set(fortran_by_default ON)
  endif()
endif()

option(EMFIT_CUDA "Build the CUDA back end" ${cuda_by_default})
option(EMFIT_FORTRAN "Build the Fortran module" ${fortran_by_default})
option(EMFIT_CLI "Build the emfit command" ${is_top_level})
set(EMFIT_MPI auto CACHE STRING "With the command, build emfit-mpi: ON, OFF, or auto where MPI is found")
set(EMFIT_HDF5 auto CACHE STRING "The command reads and writes HDF5: ON, OFF, or auto where it is found")
option(EMFIT_PYTHON "Build the Python package" OFF)
option(EMFIT_INSTALL "Make rules for cmake --install" ${is_top_level})
option(EMFIT_TESTS "Build the tests" OFF)
option(EMFIT_CUDA_SIM "With the tests, build the library on the CUDA test double too" ON)
option(EMFIT_MERGE_TESTS "Compile test files several at a time: faster from scratch" OFF)
option(EMFIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(EMFIT_FUZZ "With the tests, link emfit_fuzz to libFuzzer; it needs clang" OFF)
option(EMFIT_WERROR "Treat compiler warnings as errors" OFF)
set(EMFIT_INSTRUCTION_SETS all CACHE STRING
  "CPU kernels beside baseline: all, runnable (by this machine), native (the best of those), or a list")
set(EMFIT_GTEST_SOURCE "" CACHE PATH "GoogleTest's source folder, when it is not installed")
