# The package as the build tree lays it out, and as pip installs it.

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python EMFIT_COMMAND=${PROJECT_BINARY_DIR}/emfit
  EMFIT_HDF5=$<IF:$<BOOL:${EMFIT_HDF5}>,ON,OFF>)

# These need only the command, which h5py and json check from outside.
emfit_add_pytest(cli.formats formats ${environment})

if(NOT EMFIT_SANITIZE)
  emfit_add_pytest(python.api api ${environment})
  emfit_add_pytest(python.pip test_pip.py ${environment})
  set_tests_properties(python.pip PROPERTIES COST 100) # it is long, so ctest should begin it early
  if(EMFIT_CUDA_SIM)
    emfit_add_pytest(python.gpu_arrays test_gpu_arrays.py
      PYTHONPATH=${PROJECT_BINARY_DIR}/python-cudasim)
  endif()
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Python is not instrumented, so the runtime must be loaded first, and it leaks by design.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  emfit_add_pytest(python.inputs api/test_inputs.py ${environment}
    LD_PRELOAD=${runtime} ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
endif()
