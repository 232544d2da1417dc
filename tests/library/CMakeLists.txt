# Tests of the library through emfit.h alone. The model tests are compiled once, and linked into
# library_tests (every real device) and library_tests_cudasim (the CUDA test double).

find_package(Threads REQUIRED)

add_library(library_test_settings INTERFACE)
target_include_directories(library_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(library_test_settings INTERFACE emfit_test_support Threads::Threads)

add_library(library_test_reference STATIC
  support/gamma_reference.cpp support/gaussian.cpp support/generate.cpp support/reference.cpp
  support/reference_hmm.cpp support/reference_nem.cpp support/reference_squarem.cpp)
target_sources(library_test_reference PRIVATE support/signals_reference.cpp)
target_link_libraries(library_test_reference PRIVATE emfit_warnings)
target_compile_options(library_test_reference PRIVATE -O2)

add_library(library_model_tests OBJECT
  support/checks.cpp support/devices.cpp support/gamma_plan.cpp support/hmm.cpp support/plan.cpp
  support/study.cpp
  convergence_test.cpp gamma_inputs_test.cpp gamma_test.cpp hard_inputs_test.cpp held_test.cpp
  hmm_inputs_test.cpp hmm_test.cpp kmeans_test.cpp long_test.cpp nem_test.cpp poisson_test.cpp
  observed_rate_test.cpp predict_test.cpp progress_test.cpp properties_test.cpp published_test.cpp reproducibility_test.cpp
  simulate_test.cpp smoke_test.cpp soundness_test.cpp study_control_test.cpp study_test.cpp
  support/tomography.cpp tomography_inputs_test.cpp tomography_phantom_test.cpp
  tomography_test.cpp updates_test.cpp)
target_sources(library_model_tests PRIVATE
  support/signals_plan.cpp signals_inputs_test.cpp signals_study_test.cpp signals_test.cpp)
target_link_libraries(library_model_tests PUBLIC library_test_settings library_test_reference)
set_source_files_properties(support/checks.cpp support/plan.cpp support/tomography.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

# ctest runs shards rather than a list of tests, because the devices are known only at run time.
function(emfit_add_library_tests program library)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE library_model_tests ${library})
  foreach(shard RANGE 2)
    add_test(NAME ${program}.shard_${shard} COMMAND ${program} --gtest_brief=1)
    set_tests_properties(${program}.shard_${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=3;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

emfit_add_library_tests(library_tests emfit_static
  support/devices_real.cpp arrays_test.cpp describe_test.cpp host_test.cpp options_test.cpp)
if(EMFIT_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(library_tests PRIVATE gpu_memory_test.cpp)
  target_link_libraries(library_tests PRIVATE CUDA::cudart_static)
endif()

if(TARGET emfit_on_cudasim)
  emfit_add_library_tests(library_tests_cudasim emfit_on_cudasim
    support/devices_cudasim.cpp cudasim_test.cpp gpu_memory_test.cpp)
  target_link_libraries(library_tests_cudasim PRIVATE cuda_sim)
endif()

# The manual's example is compiled as it stands, and must print what its comment says.
set(manual ${PROJECT_SOURCE_DIR}/docs/c-api.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} manual_text)
string(REGEX MATCH "```c\n([^`]*/\\* ([-0-9. ]+) \\*/[^`]*)```" example "${manual_text}")
if(NOT example)
  message(FATAL_ERROR "${manual} has no C example with its output in a comment")
endif()
file(GENERATE OUTPUT c_api_example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(c_api_example ${CMAKE_CURRENT_BINARY_DIR}/c_api_example.c)
target_link_libraries(c_api_example PRIVATE emfit_shared emfit_warnings)
add_test(NAME c_api_example COMMAND c_api_example)
set_tests_properties(c_api_example PROPERTIES PASS_REGULAR_EXPRESSION "^${CMAKE_MATCH_2}\n$")
