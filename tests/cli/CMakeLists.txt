if(NOT EMFIT_CLI)
  return()
endif()

add_executable(cli_tests
  analysis_test.cpp arrays_test.cpp command.cpp models_test.cpp npy_test.cpp output_test.cpp
  predict_test.cpp real_data_test.cpp start_test.cpp study_test.cpp table_test.cpp usage_test.cpp)
target_link_libraries(cli_tests PRIVATE emfit_test_support)
target_compile_definitions(cli_tests PRIVATE
  EMFIT_PROGRAM="$<TARGET_FILE:emfit>" EMFIT_STORED_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/stored")
add_dependencies(cli_tests emfit)

if(TARGET emfit_on_cudasim)
  target_sources(cli_tests PRIVATE cudasim_test.cpp)
  target_compile_definitions(cli_tests PRIVATE EMFIT_CUDASIM_PROGRAM="$<TARGET_FILE:emfit-cudasim>")
  add_dependencies(cli_tests emfit-cudasim)
endif()

gtest_discover_tests(cli_tests TEST_PREFIX cli. NO_PRETTY_VALUES)
