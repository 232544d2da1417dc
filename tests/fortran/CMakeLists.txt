add_executable(fortran_tests checks.f90 array_tests.f90 call_tests.f90 main.f90)
target_link_libraries(fortran_tests PRIVATE emfit::fortran_static emfit_warnings)
# The tests ask for the same bits.
target_compile_options(fortran_tests PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-Wno-compare-reals>)
add_test(NAME fortran_tests COMMAND fortran_tests)
