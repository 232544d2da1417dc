# What cmake --install copies, and the files by which other builds find it. No installed file names
# the prefix, so the whole of it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/emfit)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES include/emfit.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS emfit_shared emfit_static EXPORT emfit
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# To leave room for editing a search path, CMake would pad it with the current folder.
set_target_properties(emfit_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

# ---- CMake ----

install(EXPORT emfit NAMESPACE emfit:: FILE emfit-targets.cmake DESTINATION ${config_folder})
configure_file(cmake/emfit-config.cmake.in packaging/emfit-config.cmake @ONLY)
write_basic_package_version_file(packaging/emfit-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/packaging/emfit-config.cmake
  ${PROJECT_BINARY_DIR}/packaging/emfit-config-version.cmake DESTINATION ${config_folder})

# ---- pkg-config ----

# A wholly static program also needs what LAPACKE would otherwise load.
set(static_libraries "")
foreach(name lapack gfortran quadmath)
  find_library(EMFIT_STATIC_${name} lib${name}.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  mark_as_advanced(EMFIT_STATIC_${name})
  if(EMFIT_STATIC_${name})
    list(APPEND static_libraries ${name})
  endif()
endforeach()
list(TRANSFORM EMFIT_DEPENDENCIES REPLACE "^.*/liblapacke[^/]*$" "\\0;${static_libraries}"
  OUTPUT_VARIABLE static_libraries)

set(private_flags "")
foreach(library ${static_libraries})
  get_filename_component(folder ${library} DIRECTORY)
  if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(APPEND private_flags " -L${folder}")
  endif()
  string(REGEX REPLACE "^.*/lib([^/]+)\\.(a|so)[.0-9]*$" "\\1" name ${library})
  string(APPEND private_flags " -l${name}")
endforeach()

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/emfit.pc.in packaging/emfit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/packaging/emfit.pc DESTINATION ${pkgconfig_folder})

# ---- Fortran ----

if(EMFIT_FORTRAN)
  # A folder of its own, since pkg-config drops /usr/include and gfortran does not search it.
  set(module_folder ${CMAKE_INSTALL_INCLUDEDIR}/emfit)
  get_target_property(modules emfit_fortran_module Fortran_MODULE_DIRECTORY)
  install(DIRECTORY ${modules}/ DESTINATION ${module_folder} FILES_MATCHING PATTERN *.mod)
  install(TARGETS emfit_fortran_module emfit_fortran emfit_fortran_static EXPORT emfit
    INCLUDES DESTINATION ${module_folder})
  configure_file(cmake/emfit-fortran.pc.in packaging/emfit-fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/packaging/emfit-fortran.pc DESTINATION ${pkgconfig_folder})
endif()

# ---- The command ----

if(EMFIT_CLI)
  set_target_properties(emfit PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS emfit)
endif()
if(EMFIT_MPI)
  set_target_properties(emfit-mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS emfit-mpi)
endif()
if(EMFIT_CLI AND NOT CMAKE_CROSSCOMPILING)
  set(man_page ${PROJECT_BINARY_DIR}/packaging/emfit.1)
  set(script ${PROJECT_SOURCE_DIR}/scripts/man_page.sh)
  add_custom_command(OUTPUT ${man_page} COMMAND bash ${script} $<TARGET_FILE:emfit> ${man_page}
    DEPENDS emfit ${script} VERBATIM)
  add_custom_target(emfit_man_page ALL DEPENDS ${man_page})
  install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/emfit)
