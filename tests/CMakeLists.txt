if(EMFIT_GTEST_SOURCE)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${EMFIT_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
endif()
include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/cmake/pytest.cmake)

add_library(emfit_test_support INTERFACE)
target_link_libraries(emfit_test_support INTERFACE GTest::gtest_main GTest::gmock emfit_warnings)
# Assertions are slow to optimise, and gain nothing from it.
target_compile_options(emfit_test_support INTERFACE -O0)
target_compile_definitions(emfit_test_support INTERFACE
  EMFIT_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

if(EMFIT_CUDA_SIM)
  add_subdirectory(cuda_sim)
  emfit_add_library_on_cudasim()
endif()
add_subdirectory(kernels)

# These hold none of emfit's code. Without the sanitizers' flags their objects are the same in each
# build, so that ccache can share them.
get_directory_property(instrumentation COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
add_subdirectory(library)
add_subdirectory(embedding)
add_subdirectory(cli)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${instrumentation}")

if(EMFIT_FORTRAN)
  add_subdirectory(fortran)
endif()
if(EMFIT_PYTHON)
  add_subdirectory(python)
endif()
add_subdirectory(install)

if(EMFIT_MERGE_TESTS)
  include(${PROJECT_SOURCE_DIR}/cmake/merge_tests.cmake)
  get_directory_property(folders SUBDIRECTORIES)
  list(REMOVE_ITEM folders ${EMFIT_GTEST_SOURCE})
  foreach(folder ${folders})
    emfit_merge_tests(${folder})
  endforeach()
  emfit_merge_helpers(library_model_tests support/gamma_plan.cpp)
  emfit_merge_helpers(library_test_cases)
endif()
