file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  *.c *.cpp input/*.c output/*.c resume/*.c stream/*.c)
list(REMOVE_ITEM sources main.c)
add_library(emfit_cli OBJECT ${sources} ranks/letters.c ranks/placement.c ranks/units.c)
target_compile_definitions(emfit_cli PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_include_directories(emfit_cli PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(emfit_cli SYSTEM PRIVATE
  ${EMFIT_JANSSON_INCLUDE} ${EMFIT_ZLIB_INCLUDE} ${EMFIT_XXHASH_INCLUDE})
target_link_libraries(emfit_cli PRIVATE emfit_warnings
  PUBLIC ${EMFIT_JANSSON_LIBRARY} ${EMFIT_ZLIB_LIBRARY} ${EMFIT_XXHASH_LIBRARY} Threads::Threads m)

if(EMFIT_HDF5)
  file(GLOB with_hdf5 RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS hdf5/*.c)
  list(REMOVE_ITEM with_hdf5 hdf5/absent.c)
  target_sources(emfit_cli PRIVATE ${with_hdf5})
  # Only these files can see its headers.
  set_source_files_properties(${with_hdf5} PROPERTIES COMPILE_OPTIONS -isystem${EMFIT_HDF5_INCLUDE})
  target_link_libraries(emfit_cli PUBLIC ${EMFIT_HDF5_LIBRARIES})
else()
  target_sources(emfit_cli PRIVATE hdf5/absent.c)
endif()

# A program is the command, its ranks, and a build of the library.
function(emfit_add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE emfit_warnings)
endfunction()

function(emfit_add_program name ranks library)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE emfit_main emfit_cli ${ranks} ${library})
  # Only the number conversions come from the C++ library, and loading all of it slows every start.
  if(library STREQUAL emfit_static)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

emfit_add_part(emfit_main main.c)
emfit_add_part(emfit_alone ranks/alone.c)
emfit_add_program(emfit emfit_alone emfit_static)
if(TARGET emfit_on_cudasim)
  emfit_add_program(emfit-cudasim emfit_alone emfit_on_cudasim)
endif()

if(EMFIT_MPI)
  emfit_add_part(emfit_on_mpi ranks/mpi.c ranks/survey.c ranks/transfers.c)
  target_compile_definitions(emfit_on_mpi PRIVATE _GNU_SOURCE)
  target_link_libraries(emfit_on_mpi PUBLIC MPI::MPI_C)
  emfit_add_program(emfit-mpi emfit_on_mpi emfit_static)
  if(TARGET emfit_on_cudasim)
    emfit_add_program(emfit-mpi-cudasim emfit_on_mpi emfit_on_cudasim)
  endif()
endif()

if(EMFIT_TESTS AND EMFIT_HDF5)
  add_executable(emfit-without-hdf5 hdf5/absent.c
    "$<FILTER:$<TARGET_OBJECTS:emfit_cli>,EXCLUDE,/hdf5/[a-z_]+[.]c>")
  target_include_directories(emfit-without-hdf5 PRIVATE .)
  add_library(emfit_cli_needs INTERFACE) # passes on its libraries, and not its objects
  target_link_libraries(emfit_cli_needs INTERFACE emfit_cli)
  target_link_libraries(emfit-without-hdf5 PRIVATE
    emfit_warnings emfit_main emfit_alone emfit_cli_needs emfit_static)
  set_target_properties(emfit-without-hdf5 PROPERTIES LINKER_LANGUAGE CXX)
endif()
