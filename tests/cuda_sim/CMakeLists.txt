# The CUDA test double. Debian packages: libboost-context-dev, libgtest-dev, libgmock-dev.

find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

add_library(cuda_sim STATIC
  src/copies.cpp src/fibre.cpp src/grid.cpp src/launch.cpp src/machine.cpp src/memory.cpp
  src/streams.cpp src/warp.cpp)
target_include_directories(cuda_sim PUBLIC include)
target_link_libraries(cuda_sim PRIVATE Boost::context Threads::Threads emfit_warnings)

add_executable(cuda_sim_tests
  self_tests/c_client.c self_tests/memory_test.cpp self_tests/runtime_test.cpp
  self_tests/streams_test.cpp self_tests/threads_test.cpp)
target_link_libraries(cuda_sim_tests PRIVATE cuda_sim emfit_test_support)
gtest_discover_tests(cuda_sim_tests DISCOVERY_MODE PRE_TEST)
