# Tests of the library through emfit.h alone. The model tests are compiled once, and linked into
# library_tests (every real device) and library_tests_cudasim (the CUDA test double).

find_package(Threads REQUIRED)

add_library(library_test_settings INTERFACE)
target_include_directories(library_test_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(library_test_settings INTERFACE emfit_test_support Threads::Threads)

file(GLOB references RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS support/*reference*.cpp)
list(APPEND references support/gaussian.cpp support/generate.cpp)
set(host_tests arrays_test.cpp describe_test.cpp host_test.cpp options_test.cpp)
file(GLOB model_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp support/*.cpp)
list(REMOVE_ITEM model_tests ${references} ${host_tests} support/plan.cpp)
list(FILTER model_tests EXCLUDE REGEX "cudasim|^gpu_|devices_real")

add_library(library_test_reference STATIC ${references})
target_link_libraries(library_test_reference PRIVATE emfit_warnings)
target_compile_options(library_test_reference PRIVATE -O2)

# Plans and the table of cases need no GoogleTest, so `make soak` builds few files.
add_library(library_test_cases OBJECT support/plan.cpp cases/changes.cpp cases/components.cpp
  cases/fitter.cpp cases/judge.cpp cases/models.cpp cases/soak.cpp)
target_include_directories(library_test_cases PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(library_test_cases PUBLIC library_test_reference emfit_warnings)
target_compile_options(library_test_cases PRIVATE -O1)

add_executable(soak cases/soak_main.cpp)
target_link_libraries(soak PRIVATE library_test_cases emfit_static)
add_test(NAME soak COMMAND soak 20000)

add_library(library_model_tests OBJECT ${model_tests})
target_link_libraries(library_model_tests PUBLIC library_test_settings library_test_reference)
set_source_files_properties(support/checks.cpp PROPERTIES COMPILE_OPTIONS -O1)

# A sanitizer or an emulator learns nothing from the same small fit made thousands of times, nor from
# the order of the test double's threads, nor from the same kernels with fewer lanes.
# Other tests take it through the same code.
if(EMFIT_SANITIZE OR CMAKE_CROSSCOMPILING)
  string(JOIN ":" left_out *_backwards Poster.* NemPoster.* Coverage.* BootstrapCoverage.OfAMixture/*
    LikelihoodRatioLaw.Shortcuts* LikelihoodRatioLaw.Agrees* LikelihoodRatioLaw.Gaussian*
    StudyHost.BandsCover* EveryModelAtLength.*)
  if(NOT instruction_sets STREQUAL baseline)
    string(APPEND left_out :*/cpu_baseline)
  endif()
  set(filter --gtest_filter=-${left_out})
endif()

# ctest runs shards rather than a list of tests, because the devices are known only at run time.
function(emfit_add_library_tests program library)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE library_model_tests library_test_cases ${library})
  foreach(shard RANGE 2)
    add_test(NAME ${program}.shard_${shard} COMMAND ${program} --gtest_brief=1 ${filter})
    set_tests_properties(${program}.shard_${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=3;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

emfit_add_library_tests(library_tests emfit_static support/devices_real.cpp ${host_tests})
if(EMFIT_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(library_tests PRIVATE gpu_calls_test.cpp gpu_memory_test.cpp)
  target_link_libraries(library_tests PRIVATE CUDA::cudart_static)
endif()

if(TARGET emfit_on_cudasim)
  file(GLOB on_double RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *cudasim_test.cpp)
  emfit_add_library_tests(library_tests_cudasim emfit_on_cudasim
    support/devices_cudasim.cpp ${on_double} gpu_calls_test.cpp gpu_memory_test.cpp)
  target_link_libraries(library_tests_cudasim PRIVATE cuda_sim)
endif()
