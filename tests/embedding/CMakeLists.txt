# The library as a guest in another program: misused, starved, and called from threads.

find_package(Threads REQUIRED)

add_executable(embedding_tests allocation_test.cpp concurrency_test.cpp guest_test.cpp
  limits_test.cpp misuse_test.cpp job.cpp process.cpp)
target_link_libraries(embedding_tests PRIVATE emfit_test_support emfit_static Threads::Threads)
separate_arguments(openmp_flags UNIX_COMMAND "${OpenMP_C_FLAGS}")
target_compile_options(embedding_tests PRIVATE ${openmp_flags})

# process.cpp stands between the library and these.
foreach(function malloc calloc realloc aligned_alloc strdup strndup vasprintf __vasprintf_chk
    open_memstream mmap free pthread_create)
  target_link_options(embedding_tests PRIVATE LINKER:--wrap=${function})
endforeach()

add_test(NAME embedding_tests COMMAND embedding_tests --gtest_brief=1)
# The tests start more threads than there are cores.
set_tests_properties(embedding_tests PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
