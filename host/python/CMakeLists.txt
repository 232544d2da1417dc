# The Python package. pip builds it through pyproject.toml. With -DEMFIT_PYTHON=ON, an ordinary build
# lays it out for PYTHONPATH=BUILD/python.

add_library(emfit_python_objects OBJECT
  native/arrays.c native/calls.c native/module.c native/plan.c)
# The stable ABI lets one wheel serve every later Python.
target_compile_definitions(emfit_python_objects PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_include_directories(emfit_python_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(emfit_python_objects PRIVATE emfit_warnings Python::Module)
set_target_properties(emfit_python_objects PROPERTIES C_VISIBILITY_PRESET hidden)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  emfit/*.py emfit/*.pyi emfit/py.typed emfit/plots)

function(emfit_add_python_package target library folder)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE emfit_python_objects ${library})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
    LIBRARY_OUTPUT_DIRECTORY ${folder}/emfit)
  file(MAKE_DIRECTORY ${folder}/emfit)
  foreach(source ${sources})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${folder}/${source} SYMBOLIC)
  endforeach()
endfunction()

emfit_add_python_package(emfit_python emfit_static ${PROJECT_BINARY_DIR}/python)
# Or a libemfit.so in the same process could take the place of the module's own copy.
target_link_options(emfit_python PRIVATE LINKER:--exclude-libs,ALL)

if(TARGET emfit_on_cudasim)
  emfit_add_python_package(emfit_python_cudasim emfit_on_cudasim
    ${PROJECT_BINARY_DIR}/python-cudasim)
endif()

if(SKBUILD)
  install(TARGETS emfit_python LIBRARY DESTINATION emfit COMPONENT wheel)
  install(PROGRAMS $<TARGET_FILE:emfit> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
