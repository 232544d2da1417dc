# The package as the build tree lays it out, and as pip installs it.

function(emfit_add_pytest name path package)
  add_test(NAME python.${name} COMMAND Python::Interpreter -B -m pytest -q -rs -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/${package} EMFIT_COMMAND=${PROJECT_BINARY_DIR}/emfit)
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

emfit_add_pytest(api api python)
emfit_add_pytest(pip test_pip.py python)
set_tests_properties(python.pip PROPERTIES COST 100) # it is long, so ctest should begin it early
if(EMFIT_CUDA_SIM)
  emfit_add_pytest(gpu_arrays test_gpu_arrays.py python-cudasim)
endif()
