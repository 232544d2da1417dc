# pytest, on the package as the build tree lays it out.

function(emfit_add_pytest name package)
  add_test(NAME python.${name} COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/${package};EMFIT_COMMAND=${PROJECT_BINARY_DIR}/emfit")
endfunction()

emfit_add_pytest(package python --ignore=test_gpu_arrays.py --ignore=test_pip.py)
emfit_add_pytest(pip python test_pip.py)
# The longest test, so ctest should begin it first.
set_tests_properties(python.pip PROPERTIES COST 100)
if(EMFIT_CUDA_SIM)
  emfit_add_pytest(gpu_arrays python-cudasim test_gpu_arrays.py)
endif()
