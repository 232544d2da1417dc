# The CUDA test double.

find_package(Threads REQUIRED)

add_library(cuda_sim STATIC
  src/access_check.cpp src/blas.cpp src/contexts.cpp src/copies.cpp src/fibre.cpp src/grid.cpp
  src/launch.cpp src/loader.cpp src/machine.cpp src/memory.cpp src/streams.cpp src/warp.cpp)
target_include_directories(cuda_sim PUBLIC include)
target_include_directories(cuda_sim SYSTEM PRIVATE ${EMFIT_CBLAS_HEADERS})
target_link_libraries(cuda_sim PRIVATE
  ${EMFIT_CBLAS} Boost::context Threads::Threads ${CMAKE_DL_LIBS} emfit_warnings)

# Link this PRIVATE to a target whose C++ files are all .cu files, and the double checks their every
# load and store. Compilers cannot combine that instrumentation with AddressSanitizer's.
add_library(cuda_sim_access_check INTERFACE)
target_link_libraries(cuda_sim_access_check INTERFACE cuda_sim)

add_executable(cuda_sim_tests
  self_tests/c_client.c self_tests/contexts_test.cpp self_tests/memory_test.cpp
  self_tests/runtime_test.cpp self_tests/streams_test.cpp self_tests/threads_test.cpp)
target_link_libraries(cuda_sim_tests PRIVATE cuda_sim emfit_test_support)

if(NOT EMFIT_SANITIZE)
  target_sources(cuda_sim PRIVATE src/access_hooks.cpp)
  target_compile_options(cuda_sim_access_check INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=thread;-g1>")

  add_library(cuda_sim_checked_kernels STATIC self_tests/checked_kernels.cpp)
  target_link_libraries(cuda_sim_checked_kernels PRIVATE cuda_sim_access_check emfit_warnings)
  target_sources(cuda_sim_tests PRIVATE self_tests/access_check_test.cpp)
  target_link_libraries(cuda_sim_tests PRIVATE cuda_sim_checked_kernels)
endif()

gtest_discover_tests(cuda_sim_tests DISCOVERY_MODE PRE_TEST)
