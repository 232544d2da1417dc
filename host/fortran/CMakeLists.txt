# The Fortran module. It is a static library, since its .mod files suit only one compiler anyway.

# The constants are read from the header.
set(header ${PROJECT_SOURCE_DIR}/include/emfit.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} header_text)
string(REGEX REPLACE "#define (EMFIT_[A-Z_]+) ([0-9]+)" "\\1 = \\2" header_text "${header_text}")
string(REGEX MATCHALL "EMFIT_[A-Z0-9_]+ = [0-9]+" constants "${header_text}")
list(TRANSFORM constants PREPEND "    integer, parameter :: ")
list(JOIN constants "\n" constants)
file(CONFIGURE OUTPUT constants.f90 CONTENT
  "module emfit_constants\n    implicit none\n${constants}\nend module\n")

# Alone, because the Fortran compiler's other headers would hide the C compiler's.
configure_file(${EMFIT_FORTRAN_BINDING} binding/ISO_Fortran_binding.h COPYONLY)

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules})
add_library(emfit_fortran_module STATIC ${CMAKE_CURRENT_BINARY_DIR}/constants.f90
  arrays.f90 catalogue.f90 contexts.f90 emfit.f90 interfaces.f90 plans.f90 tables.f90 texts.f90
  tallies.f90 view.c)
set_target_properties(emfit_fortran_module PROPERTIES
  OUTPUT_NAME emfit_fortran EXPORT_NAME fortran_module Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(emfit_fortran_module SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
target_include_directories(emfit_fortran_module
  PRIVATE ${PROJECT_SOURCE_DIR}/include INTERFACE $<BUILD_INTERFACE:${modules}>)
target_link_libraries(emfit_fortran_module PRIVATE $<BUILD_INTERFACE:emfit_warnings>)
# Otherwise gfortran may keep local variables in static memory, which threads would share.
target_compile_options(emfit_fortran_module PRIVATE
  $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-frecursive>)

function(emfit_add_fortran name library)
  add_library(emfit_${name} INTERFACE)
  target_link_libraries(emfit_${name} INTERFACE emfit_fortran_module ${library})
  set_target_properties(emfit_${name} PROPERTIES EXPORT_NAME ${name})
  add_library(emfit::${name} ALIAS emfit_${name})
endfunction()
emfit_add_fortran(fortran emfit_shared)
emfit_add_fortran(fortran_static emfit_static)
