# Tests that pytest runs. Without it they are listed as disabled; `make test` installs it.

if(NOT EMFIT_PYTHON)
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import numpy, pytest"
  RESULT_VARIABLE pytest_is_missing OUTPUT_QUIET ERROR_QUIET)

# `path` is a file or folder of tests. The other arguments are NAME=VALUE, for the environment.
function(emfit_add_pytest name path)
  add_test(NAME ${name} COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}")
  if(pytest_is_missing)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()
