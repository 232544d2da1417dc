# The kernels' own mathematics, which no fit shows directly.
# When the files are merged, the one that includes a model must come first.
add_executable(kernel_tests noise_test.cpp math_test.cpp special_test.cpp stopping_test.cpp)
target_compile_definitions(kernel_tests PRIVATE EMFIT_PRECISION=64)
target_include_directories(kernel_tests PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kernel_tests PRIVATE emfit_test_support library_test_reference
  ${EMFIT_VECTOR_MATH})
add_test(NAME kernel_tests COMMAND kernel_tests)
