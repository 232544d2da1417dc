# Debian packages: libcsv-dev libjansson-dev g++
# Their static libraries are linked, so a staged copy needs only include/ and lib/ under a
# CMAKE_PREFIX_PATH: csv.h, libcsv.a, jansson.h, jansson_config.h, libjansson.a.

enable_language(CXX)

function(emfit_cli_dependency name header package)
  find_path(EMFIT_${name}_INCLUDE ${header})
  string(TOLOWER ${name} library)
  find_library(EMFIT_${name}_LIBRARY NAMES lib${library}.a ${library})
  if(NOT EMFIT_${name}_INCLUDE OR NOT EMFIT_${name}_LIBRARY)
    message(FATAL_ERROR "The emfit command needs lib${library}. Install it (Debian and Ubuntu: "
      "${package}), add its prefix to CMAKE_PREFIX_PATH, or build only the library with "
      "-DEMFIT_CLI=OFF.")
  endif()
  target_include_directories(emfit_cli SYSTEM PRIVATE ${EMFIT_${name}_INCLUDE})
  target_link_libraries(emfit_cli PUBLIC ${EMFIT_${name}_LIBRARY})
endfunction()

add_library(emfit_cli OBJECT
  main.c arguments.c array.c examples.c fit.c help.c job.c number.cpp options.c parameters.c
  invocation.c predict.c rate.c simulate.c spreadsheet.c study.c study_table.c support.c
  input/batch.c input/columns.c input/fit_record.c input/gather.c input/grid.c
  input/inheritance.c input/layout.c input/matrix_market.c input/model_array.c input/name_index.c
  input/npy.c input/parameter_file.c input/parameter_text.c input/separator.c input/source.c
  input/start.c input/table.c
  output/advice.c output/csv_writer.c output/digest.c output/npy_writer.c output/output_file.c
  output/predictions.c output/progress.c output/record.c output/results.c output/run_outputs.c
  output/summary.c output/table_writer.c output/trace.c)
target_include_directories(emfit_cli PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(emfit_cli PRIVATE emfit_warnings PUBLIC m)
emfit_cli_dependency(CSV csv.h libcsv-dev)
emfit_cli_dependency(JANSSON jansson.h libjansson-dev)

add_executable(emfit)
target_link_libraries(emfit PRIVATE emfit_cli emfit_static)
# Only the number conversions come from the C++ library, and loading all of it slows every start.
target_link_options(emfit PRIVATE -static-libstdc++ -static-libgcc)

if(TARGET emfit_on_cudasim)
  add_executable(emfit-cudasim)
  target_link_libraries(emfit-cudasim PRIVATE emfit_cli emfit_on_cudasim)
endif()
