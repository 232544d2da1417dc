# Finds everything that the chosen parts need, and names all that is missing in one message.

set(missing "")
set(missing_on_debian "")
set(missing_on_fedora "")

# Records `what` as missing unless the condition after the packages holds.
function(emfit_need what debian fedora)
  if(NOT (${ARGN}))
    set(missing "${missing}\n  ${what}" PARENT_SCOPE)
    set(missing_on_debian ${missing_on_debian} ${debian} PARENT_SCOPE)
    set(missing_on_fedora ${missing_on_fedora} ${fedora} PARENT_SCOPE)
  endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS C)
emfit_need("OpenMP for ${CMAKE_C_COMPILER}" libomp-dev libomp-devel OpenMP_C_FOUND)

# Each of emfit's threads calls gemm, so the CBLAS must be thread-safe and start no threads of its
# own. BLIS is both.
find_library(EMFIT_CBLAS blis PATH_SUFFIXES blis-serial DOC "The CBLAS library")
find_path(EMFIT_CBLAS_HEADERS blis.h PATH_SUFFIXES blis-serial blis DOC "The folder of cblas.h")
emfit_need("BLIS, or another thread-safe CBLAS named by EMFIT_CBLAS and EMFIT_CBLAS_HEADERS"
  libblis-serial-dev blis-devel EMFIT_CBLAS AND EMFIT_CBLAS_HEADERS)

find_library(EMFIT_LAPACKE lapacke DOC "The LAPACKE library")
find_path(EMFIT_LAPACKE_HEADERS lapacke.h PATH_SUFFIXES lapacke DOC "The folder of lapacke.h")
emfit_need(LAPACKE liblapacke-dev lapack-devel EMFIT_LAPACKE AND EMFIT_LAPACKE_HEADERS)

# Vector exp and log. glibc and SLEEF use the same names.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(EMFIT_VECTOR_MATH mvec)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  find_library(EMFIT_VECTOR_MATH NAMES mvec sleefgnuabi)
  emfit_need("SLEEF or glibc 2.38, for NEON" libsleef-dev sleef-devel EMFIT_VECTOR_MATH)
endif()

if(EMFIT_CLI OR EMFIT_TESTS)
  emfit_try_language(CXX)
  emfit_need("a C++ compiler, for the command (EMFIT_CLI) and the tests" g++ gcc-c++
    CMAKE_CXX_COMPILER)
endif()

if(EMFIT_CLI)
  # The static libraries come first, so that the command starts sooner and can be copied.
  find_library(EMFIT_JANSSON_LIBRARY NAMES libjansson.a jansson)
  find_path(EMFIT_JANSSON_INCLUDE jansson.h)
  emfit_need("Jansson, for the command (EMFIT_CLI)" libjansson-dev jansson-devel
    EMFIT_JANSSON_LIBRARY AND EMFIT_JANSSON_INCLUDE)
  find_library(EMFIT_ZLIB_LIBRARY NAMES libz.a z)
  find_path(EMFIT_ZLIB_INCLUDE zlib.h)
  emfit_need("zlib, for the command (EMFIT_CLI)" zlib1g-dev zlib-devel
    EMFIT_ZLIB_LIBRARY AND EMFIT_ZLIB_INCLUDE)
  find_library(EMFIT_XXHASH_LIBRARY NAMES libxxhash.a xxhash)
  find_path(EMFIT_XXHASH_INCLUDE xxhash.h)
  emfit_need("xxHash, for the command (EMFIT_CLI)" libxxhash-dev xxhash-devel
    EMFIT_XXHASH_LIBRARY AND EMFIT_XXHASH_INCLUDE)
  find_package(Threads REQUIRED)
endif()

if(EMFIT_CLI)
  find_package(Threads REQUIRED)
endif()
if(EMFIT_CLI AND EMFIT_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(NOT EMFIT_CLI OR EMFIT_MPI STREQUAL auto)
  set(EMFIT_MPI "${MPI_C_FOUND}")
elseif(EMFIT_MPI)
  emfit_need("MPI 3 or later, for emfit-mpi (EMFIT_MPI)" libopenmpi-dev openmpi-devel MPI_C_FOUND)
endif()

if(EMFIT_CLI AND EMFIT_HDF5)
  include(${CMAKE_CURRENT_LIST_DIR}/hdf5.cmake)
  if(NOT EMFIT_HDF5 STREQUAL auto)
    emfit_need("HDF5 1.10.7 or later, for the command (EMFIT_HDF5)" libhdf5-dev hdf5-devel
      EMFIT_HDF5_LIBRARIES)
  elseif(NOT EMFIT_HDF5_LIBRARIES)
    message(STATUS "Building the command without HDF5; install libhdf5-dev or hdf5-devel to have it")
    set(EMFIT_HDF5 OFF)
  endif()
endif()

if(EMFIT_CUDA)
  emfit_try_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit 11.7 QUIET)
  endif()
  emfit_need("NVIDIA's CUDA Toolkit 11.7 or later, with nvcc on the PATH (EMFIT_CUDA)" "" ""
    CUDAToolkit_FOUND)
endif()

if(EMFIT_FORTRAN)
  emfit_try_language(Fortran)
  emfit_need("a Fortran compiler (EMFIT_FORTRAN)" gfortran gcc-gfortran CMAKE_Fortran_COMPILER)
  if(CMAKE_Fortran_COMPILER)
    find_file(EMFIT_FORTRAN_BINDING ISO_Fortran_binding.h
      HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES}
      PATH_SUFFIXES include ../include DOC "The Fortran compiler's header for array descriptors")
    emfit_need("gfortran ${oldest_gfortran}, or another compiler with ISO_Fortran_binding.h (EMFIT_FORTRAN)"
      gfortran gcc-gfortran EMFIT_FORTRAN_BINDING AND NOT (CMAKE_Fortran_COMPILER_ID STREQUAL GNU
      AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS oldest_gfortran))
  endif()
endif()

if(EMFIT_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  emfit_need("Python 3.11 or later, with its headers (EMFIT_PYTHON)" python3-dev python3-devel
    Python_FOUND)
endif()

if(EMFIT_TESTS AND CMAKE_CXX_COMPILER)
  if(NOT EMFIT_GTEST_SOURCE)
    find_package(GTest CONFIG QUIET)
    emfit_need("GoogleTest and GoogleMock, for the tests (EMFIT_TESTS)"
      "libgtest-dev libgmock-dev" "gtest-devel gmock-devel" TARGET GTest::gmock)
  endif()
  if(EMFIT_CUDA_SIM)
    find_package(Boost CONFIG QUIET COMPONENTS context)
    emfit_need("Boost.Context, for the CUDA test double (EMFIT_CUDA_SIM)"
      libboost-context-dev boost-devel TARGET Boost::context)
  endif()
endif()

if(missing)
  if(missing_on_debian)
    list(JOIN missing_on_debian " " debian)
    list(JOIN missing_on_fedora " " fedora)
    string(APPEND missing "\nOn Debian and Ubuntu, or on Fedora, run:\n"
      "  sudo apt-get install ${debian}\n  sudo dnf install ${fedora}")
  endif()
  message(FATAL_ERROR "emfit needs these, and cannot find them:${missing}\n"
    "For packages elsewhere, add their prefix to CMAKE_PREFIX_PATH. To leave out a part, switch off "
    "the option in its brackets, as in -DEMFIT_CLI=OFF.")
endif()
