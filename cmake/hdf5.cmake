# Sets EMFIT_HDF5_LIBRARIES if a program links against HDF5 1.10.7 or later, without MPI.
#
# The static library comes first. Debian's shared one loads curl, OpenSSL and some thirty others,
# which would more than double the time of every short run.

include(CheckCSourceCompiles)

function(emfit_try_hdf5 kind)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_INCLUDES ${EMFIT_HDF5_INCLUDE})
  set(CMAKE_REQUIRED_LIBRARIES ${ARGN})
  check_c_source_compiles("
    #include <hdf5.h>
    int main(void) { return H5Pset_file_locking(H5Pcreate(H5P_FILE_ACCESS), 0, 1); }"
    EMFIT_HDF5_LINKS_${kind})
  if(EMFIT_HDF5_LINKS_${kind})
    set(EMFIT_HDF5_LIBRARIES ${ARGN} PARENT_SCOPE)
  else()
    unset(EMFIT_HDF5_LINKS_${kind} CACHE) # so that the next run tries again
  endif()
endfunction()

find_path(EMFIT_HDF5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial)
if(EMFIT_HDF5_INCLUDE)
  # One under the headers' own prefix has their version.
  set(beside_headers HINTS ${EMFIT_HDF5_INCLUDE}/../lib ${EMFIT_HDF5_INCLUDE}/../lib64)
  find_library(EMFIT_HDF5_STATIC NAMES libhdf5_serial.a libhdf5.a NAMES_PER_DIR ${beside_headers})
  find_library(EMFIT_HDF5_SHARED NAMES hdf5_serial hdf5 NAMES_PER_DIR ${beside_headers})
  find_library(EMFIT_SZIP_LIBRARY NAMES libsz.a sz)
  find_library(EMFIT_AEC_LIBRARY NAMES libaec.a aec)
  cmake_path(GET EMFIT_HDF5_STATIC PARENT_PATH static_folder)
  cmake_path(GET EMFIT_HDF5_SHARED PARENT_PATH shared_folder)
  if(EMFIT_HDF5_STATIC AND (NOT EMFIT_HDF5_SHARED OR static_folder STREQUAL shared_folder))
    set(filters ${EMFIT_SZIP_LIBRARY} ${EMFIT_AEC_LIBRARY} ${EMFIT_ZLIB_LIBRARY})
    list(FILTER filters EXCLUDE REGEX "NOTFOUND$")
    emfit_try_hdf5(STATIC ${EMFIT_HDF5_STATIC} ${filters} Threads::Threads ${CMAKE_DL_LIBS} m)
  endif()
  if(NOT EMFIT_HDF5_LIBRARIES AND EMFIT_HDF5_SHARED)
    emfit_try_hdf5(SHARED ${EMFIT_HDF5_SHARED})
  endif()
endif()
