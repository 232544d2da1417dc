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

set(environment EMFIT_BUILD=${PROJECT_BINARY_DIR} OMP_WAIT_POLICY=passive)
set(names source_tree docs consumers fortran files)
if(EMFIT_SANITIZE)
  # Of these tests, only the manual's compiled programs have more to show under a sanitizer.
  set(names docs)
  list(JOIN sanitize " " flags)
  list(APPEND environment "EMFIT_SANITIZE_FLAGS=${flags}")
endif()
foreach(name ${names})
  emfit_add_pytest(install.${name} test_${name}.py ${environment})
endforeach()
if(NOT EMFIT_SANITIZE) # ctest begins the long ones first
  set_tests_properties(install.source_tree install.docs PROPERTIES COST 50)
endif()
