if(NOT EMFIT_CLI)
  return()
endif()

file(GLOB tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM tests cudasim_test.cpp ranks_test.cpp)
add_executable(cli_tests ${tests} ${PROJECT_SOURCE_DIR}/host/cli/stream/pace.c)
target_link_libraries(cli_tests PRIVATE emfit_test_support)
target_compile_definitions(cli_tests PRIVATE
  EMFIT_STORED_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/stored")
add_dependencies(cli_tests emfit)

if(TARGET emfit_on_cudasim)
  target_sources(cli_tests PRIVATE cudasim_test.cpp)
  add_dependencies(cli_tests emfit-cudasim)
endif()

if(EMFIT_MPI AND MPIEXEC_EXECUTABLE)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
endif()
# The tests use the options of Open MPI's launcher.
if(launcher MATCHES "Open ?(MPI|RTE)")
  set(cli ${PROJECT_SOURCE_DIR}/host/cli)
  add_executable(ranks_probe ranks_probe.c ${cli}/ranks/letters.c ${cli}/ranks/units.c)
  target_include_directories(ranks_probe PRIVATE ${cli})
  target_link_libraries(ranks_probe PRIVATE emfit_on_mpi emfit_shared emfit_warnings Threads::Threads)
  add_executable(example_mpi ${PROJECT_SOURCE_DIR}/examples/mpi/study.c)
  target_link_libraries(example_mpi PRIVATE emfit_shared emfit_warnings MPI::MPI_C)

  target_sources(cli_tests PRIVATE ranks_test.cpp)
  target_compile_definitions(cli_tests PRIVATE EMFIT_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  add_dependencies(cli_tests emfit-mpi ranks_probe example_mpi)
  if(TARGET emfit_on_cudasim)
    add_dependencies(cli_tests emfit-mpi-cudasim)
  endif()
endif()

gtest_discover_tests(cli_tests TEST_PREFIX cli. NO_PRETTY_VALUES)
