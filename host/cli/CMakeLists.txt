add_library(emfit_cli OBJECT
  arguments.c array.c examples.c fit.c help.c job.c number.cpp options.c parameters.c
  invocation.c result_form.c predict.c rate.c simulate.c spreadsheet.c study.c study_table.c support.c
  input/chunk.c input/reader.c input/columns.c input/fit_record.c input/gather.c input/grid.c
  input/inheritance.c input/layout.c input/matrix_market.c input/model_array.c input/name_index.c
  input/npy.c input/parameter_file.c input/parameter_text.c input/separator.c input/source.c
  input/start.c input/table.c
  output/advice.c output/candidates.c output/digest.c output/findings.c
  input/parameter_match.c input/stored_csv.c input/stored_json.c input/stored_table.c
  file_format.c json_text.c output/library_table.c output/text_table.c
  output/array_writer.c output/output_file.c
  output/predictions.c output/progress.c output/record.c output/results.c output/run_outputs.c
  output/summary.c output/table_writer.c output/trace.c)
target_sources(emfit_cli PRIVATE checkpoint.c output/lock.c
  resume/checkpoint_format.c resume/fingerprint.c resume/identity.c spool.c)
target_sources(emfit_cli PRIVATE
  input/catalogue.c input/draft.c input/folder.c input/intake.c input/npy_source.c input/repeats.c
  input/cell.c input/segment.c input/store.c input/table_text.c input/totals.c)
target_sources(emfit_cli PRIVATE input/id_walk.c output/tally.c
  stream/delivery.c stream/feeder.c stream/fitter.c stream/journal.c stream/pace.c stream/piece.c
  stream/portion.c stream/q_values.c stream/schedule.c stream/tracer.c)
target_compile_definitions(emfit_cli PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_link_libraries(emfit_cli PUBLIC Threads::Threads)
target_include_directories(emfit_cli PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(emfit_cli PRIVATE emfit_warnings PUBLIC m)
target_include_directories(emfit_cli SYSTEM PRIVATE ${EMFIT_JANSSON_INCLUDE})
target_link_libraries(emfit_cli PUBLIC ${EMFIT_JANSSON_LIBRARY})
target_include_directories(emfit_cli SYSTEM PRIVATE ${EMFIT_ZLIB_INCLUDE} ${EMFIT_XXHASH_INCLUDE})
target_link_libraries(emfit_cli PUBLIC ${EMFIT_ZLIB_LIBRARY} ${EMFIT_XXHASH_LIBRARY})

target_sources(emfit_cli PRIVATE ranks/letters.c ranks/placement.c ranks/units.c study_ledger.c)
target_link_libraries(emfit_cli PUBLIC Threads::Threads)

if(EMFIT_HDF5)
  set(with_hdf5 array_out.c attributes.c data_set.c library.c members_source.c objects.c source.c
    stored.c table_out.c values_source.c)
  list(TRANSFORM with_hdf5 PREPEND hdf5/)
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
    emfit_warnings emfit_alone emfit_cli_needs emfit_static)
  set_target_properties(emfit-without-hdf5 PROPERTIES LINKER_LANGUAGE CXX)
endif()
