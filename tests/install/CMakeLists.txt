# The installed package, as its users meet it, and the code in the manual.

# These builds of the examples get the warnings, the sanitizers and the test double.
function(emfit_add_example name source library)
  set(source ${PROJECT_SOURCE_DIR}/examples/${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library} emfit_warnings)
  file(STRINGS ${source} lines REGEX "prints: ")
  string(REGEX MATCHALL "prints: [^*;]*[^*; ]" lines "${lines}")
  list(TRANSFORM lines REPLACE "^prints: " "")
  list(JOIN lines "\n" output)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${output}\n$")
endfunction()

emfit_add_example(example_c c/fit.c emfit_shared)
if(EMFIT_FORTRAN)
  emfit_add_example(example_fortran fortran/fit.f90 emfit::fortran)
endif()
if(TARGET emfit_on_cudasim)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/examples/cuda/fit.cu
    PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
  emfit_add_example(example_cudasim cuda/fit.cu emfit_on_cudasim)
endif()

if(NOT EMFIT_INSTALL OR NOT EMFIT_CLI)
  return()
endif()

if(NOT EMFIT_PYTHON)
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import numpy, pytest"
  RESULT_VARIABLE pytest_is_missing OUTPUT_QUIET ERROR_QUIET)

set(environment EMFIT_BUILD=${PROJECT_BINARY_DIR})
set(names source_tree docs consumers fortran files)
if(EMFIT_SANITIZE)
  # Of these tests, only the manual's compiled programs have more to show under a sanitizer.
  set(names docs)
  list(JOIN sanitize " " flags)
  list(APPEND environment "EMFIT_SANITIZE_FLAGS=${flags}")
endif()
foreach(name ${names})
  add_test(NAME install.${name} COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(install.${name} PROPERTIES ENVIRONMENT "${environment}")
  if(pytest_is_missing) # which `make test` installs
    set_tests_properties(install.${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
